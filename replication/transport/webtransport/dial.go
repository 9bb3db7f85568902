package webtransport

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

	// CertificateHashes, from [Listener.CertificateHashes], names the only
	// certificates to accept. Without any, the server needs one from a trusted authority.
	CertificateHashes [][32]byte
	// RootCAs holds the PEM certificates to trust in place of the system's. A browser ignores it.
	RootCAs []byte
	// Timeout is how long the server may be silent, from the first attempt to
	// reach it on. The default is 10 s, the least 3 s. Once connected, each side also uses
	// the other's timeout if that is shorter, down to 5 s. A browser uses only the server's.
	Timeout time.Duration
}

// Dial connects to a [Listener] at "https://host:port". The context bounds only the dialing.
//
// It blocks, and any number of goroutines may call it at once. In a browser it waits for
// the event loop, so a JavaScript callback must call it on a new goroutine.
func Dial(ctx context.Context, url string, opts *DialOptions) (transport.Conn, error) {
	opts = cmp.Or(opts, &DialOptions{})
	return webconn.Dial(ctx, "webtransport", url, opts.Timeout, func(ctx context.Context, _ time.Duration) (webconn.BlockingConn, error) {
		return dialBlocking(ctx, url, opts)
	})
}
