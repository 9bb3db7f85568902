// Package web connects browsers, and native clients too, through one URL:
// over WebTransport where that works, and over WebSocket everywhere else.
// A server calls Listen, which the wasm build lacks, and a client calls [Dial].
package web

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/internal/link"
	"github.com/oyako-net/oyako/replication/transport/websocket"
	"github.com/oyako-net/oyako/replication/transport/webtransport"
)

// The transports, as [transport.Info] and [DialOptions] name them.
const (
	WebTransport = "webtransport"
	WebSocket    = "websocket"
)

const defaultHeadStart = 500 * time.Millisecond

// DialOptions adjust [Dial]. Nil, or a zero field, means the default.
type DialOptions struct {
	_ [0]func() // lets it gain fields of any type

	// Transport forces [WebTransport] or [WebSocket]. Empty means whichever works.
	Transport string
	// HeadStart is how long WebTransport may try before WebSocket tries beside it. The default is 500 ms.
	HeadStart time.Duration
	// Timeout is how long the server may be silent, from the first attempt to
	// reach it on. The default is 10 s, the least 3 s.
	Timeout time.Duration
	// RootCAs holds the PEM certificates to trust in place of the system's. A browser ignores it.
	RootCAs []byte
}

// Dial connects to the http or https URL where a [Listener] is mounted, which in
// a browser may be relative to the page. The context bounds only the dialing.
//
// It blocks, and any number of goroutines may call it at once. In a browser it waits for
// the event loop, so a JavaScript callback must call it on a new goroutine.
func Dial(ctx context.Context, url string, opts *DialOptions) (transport.Conn, error) {
	opts = cmp.Or(opts, &DialOptions{})
	timeout, err := link.Timeout(opts.Timeout)
	if err != nil {
		return nil, fmt.Errorf("web: %w", err)
	}
	if opts.HeadStart < 0 {
		return nil, fmt.Errorf("web: HeadStart is %v: make it positive, or 0 for the default", opts.HeadStart)
	}
	overWebTransport := func(ctx context.Context) (transport.Conn, error) {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		target, hashes, err := fetchOffer(ctx, url, opts.RootCAs)
		if err != nil {
			return nil, fmt.Errorf("web: ask %s where WebTransport is: %w", url, err)
		}
		return webtransport.Dial(ctx, target, &webtransport.DialOptions{
			CertificateHashes: hashes, RootCAs: opts.RootCAs, Timeout: opts.Timeout,
		})
	}
	overWebSocket := func(ctx context.Context) (transport.Conn, error) {
		return websocket.Dial(ctx, url, &websocket.DialOptions{RootCAs: opts.RootCAs, Timeout: opts.Timeout})
	}

	switch opts.Transport {
	case "":
		return race(ctx, overWebTransport, overWebSocket, cmp.Or(opts.HeadStart, defaultHeadStart))
	case WebTransport:
		return overWebTransport(ctx)
	case WebSocket:
		return overWebSocket(ctx)
	}
	return nil, fmt.Errorf("web: no transport is called %q: use %q, %q or none", opts.Transport, WebTransport, WebSocket)
}
