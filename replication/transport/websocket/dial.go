// Package websocket carries datagrams over WebSocket, natively and in a browser.
//
// TCP delivers everything, however late, so this package keeps little in the
// socket and drops what has gone stale while waiting for it. Most games want
// package web, which tries WebTransport first; this one alone suits a host that
// lets no UDP in, and links no QUIC.
package websocket

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/internal/link"
)

// DialOptions adjust [Dial]. Nil, or a zero field, means the default.
type DialOptions struct {
	_ [0]func() // lets it gain fields of any type

	// Timeout is how long the server may be silent, from the first attempt to
	// reach it on. The default is 10 s, the least 3 s.
	Timeout time.Duration
	// RootCAs holds the PEM certificates to trust in place of the system's. A browser ignores it.
	RootCAs []byte
}

// Dial connects to a [Listener] at a ws, wss, http or https URL, which in a
// browser may be relative to the page. The context bounds only the dialing.
//
// It blocks, and any number of goroutines may call it at once. In a browser it waits for
// the event loop, so a JavaScript callback must call it on a new goroutine.
func Dial(ctx context.Context, url string, opts *DialOptions) (transport.Conn, error) {
	opts = cmp.Or(opts, &DialOptions{})
	timeout, err := link.Timeout(opts.Timeout)
	if err != nil {
		return nil, fmt.Errorf("websocket: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	w, err := dialWire(ctx, url, opts.RootCAs, timeout)
	if err != nil {
		return nil, fmt.Errorf("websocket: dial %s: %w", url, err)
	}
	return link.Open(w), nil
}
