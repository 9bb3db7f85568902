package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/internal/webconn"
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
	timeout, err := webconn.CheckTimeout(opts.Timeout)
	if err != nil {
		return nil, fmt.Errorf("web: %w", err)
	}
	if opts.HeadStart < 0 {
		return nil, fmt.Errorf("web: HeadStart is %v: make it positive, or 0 for the default", opts.HeadStart)
	}
	overWebTransport := func(ctx context.Context) (transport.Conn, error) {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		target, hashes, err := discover(ctx, url, opts.RootCAs)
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

// dialer connects over one transport.
type dialer func(context.Context) (transport.Conn, error)

// race returns the first connection made, or both errors. The fallback starts
// when the preferred dialer has failed or used up its head start; blocked UDP
// gives no error, only silence.
func race(ctx context.Context, preferred, fallback dialer, headStart time.Duration) (transport.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	decided := make(chan struct{})
	defer close(decided)

	won := make(chan transport.Conn)
	failed := make(chan error, 2)
	run := func(dial dialer) {
		conn, err := dial(ctx)
		if err != nil {
			failed <- err
			return
		}
		select {
		case won <- conn:
		case <-decided:
			_ = conn.Close("connected over another transport")
		}
	}

	go run(preferred)
	waiting := time.AfterFunc(headStart, func() { run(fallback) })
	defer waiting.Stop()

	var errs []error
	for len(errs) < cap(failed) {
		select {
		case conn := <-won:
			return conn, nil
		case err := <-failed:
			errs = append(errs, err)
			if waiting.Stop() {
				go run(fallback)
			}
		}
	}
	return nil, errors.Join(errs...)
}
