// Package webtransport carries datagrams over WebTransport, natively and in a
// browser. The wasm build uses the browser's own QUIC and links none.
//
// Most games want package web, which hands out the certificate hashes and falls
// back to WebSocket.
package webtransport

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

	// CertificateHashes, from [Listener.CertificateHashes], names the only
	// certificates to accept. Without any, the server needs one from a trusted authority.
	CertificateHashes [][32]byte
	// RootCAs holds the PEM certificates to trust in place of the system's. A browser ignores it.
	RootCAs []byte
	// Timeout is how long the server may be silent, from the first attempt to
	// reach it on. The default is 10 s, the least 3 s. Once connected, each side
	// also follows the other's down to 5 s, and a browser only the server's.
	Timeout time.Duration
}

// Dial connects to a [Listener] at "https://host:port". The context bounds only the dialing.
//
// It blocks, and any number of goroutines may call it at once. In a browser it waits for
// the event loop, so a JavaScript callback must call it on a new goroutine.
func Dial(ctx context.Context, url string, opts *DialOptions) (transport.Conn, error) {
	opts = cmp.Or(opts, &DialOptions{})
	timeout, err := link.Timeout(opts.Timeout)
	if err != nil {
		return nil, fmt.Errorf("webtransport: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	wire, err := dialWire(ctx, url, opts)
	if err != nil {
		return nil, fmt.Errorf("webtransport: dial %s: %w", url, err)
	}
	return link.Open(wire), nil
}
