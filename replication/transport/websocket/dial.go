// Package websocket carries datagrams over WebSocket, natively and in a browser.
//
// TCP delivers everything, however late, so this package keeps little in the
// socket and drops what has gone stale while waiting for it. Most games want
// package web, which tries WebTransport first.
package websocket

import (
	"context"
	"fmt"
	"time"

	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/internal/link"
)

// DialOptions adjust [Dial]. Nil means the defaults.
type DialOptions struct {
	// Timeout is how long the server may be silent, from the first attempt to
	// reach it on. The default is 10 s, the least 3 s.
	Timeout time.Duration
	// RootCAs holds the PEM certificates to trust in place of the system's. A browser ignores it.
	RootCAs []byte
}

// Dial connects to a [Listener] at a ws, wss, http or https URL, which in a
// browser may be relative to the page. The context bounds only the dialing.
//
// In a browser Dial waits for the event loop, so a JavaScript callback must
// call it on a new goroutine.
func Dial(ctx context.Context, url string, opts *DialOptions) (transport.Conn, error) {
	if opts == nil {
		opts = &DialOptions{}
	}
	timeout := link.Timeout(opts.Timeout)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	w, err := dialWire(ctx, url, opts.RootCAs, timeout)
	if err != nil {
		return nil, fmt.Errorf("websocket: dial %s: %w", url, err)
	}
	return link.Open(w), nil
}
