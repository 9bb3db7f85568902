package websocket

import (
	"cmp"
	"context"
	"time"

	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/internal/webconn"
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
	return webconn.Dial(ctx, "websocket", url, opts.Timeout, func(ctx context.Context, timeout time.Duration) (webconn.BlockingConn, error) {
		return dialBlocking(ctx, url, opts.RootCAs, timeout)
	})
}
