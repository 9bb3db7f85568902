//go:build !js

package webtransport

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quic-go/quic-go"
)

const (
	// maxHandshakes caps the QUIC connections that have no session yet.
	maxHandshakes = 256
	// maxUnproven is how many of them start before their client has proved its
	// address, which costs a round trip. Forged addresses cannot take the rest.
	maxUnproven = 32
)

// handshakes counts the QUIC connections that have no session yet.
type handshakes struct{ count atomic.Int64 }

// handshake rides in a connection's context.
type handshake struct {
	release func() // gives up the place in the count; may be called twice

	// Set once QUIC's own handshake is over, before any request is served.
	conn     *quic.Conn
	deadline *time.Timer
}

type handshakeKey struct{}

func (h *handshakes) needProof(net.Addr) bool { return h.count.Load() >= maxUnproven }

func (h *handshakes) begin(ctx context.Context, _ *quic.ClientInfo) (context.Context, error) {
	if h.count.Add(1) > maxHandshakes {
		h.count.Add(-1)
		return nil, errors.New("too many handshakes at once")
	}
	release := sync.OnceFunc(func() { h.count.Add(-1) })
	context.AfterFunc(ctx, release)
	return context.WithValue(ctx, handshakeKey{}, &handshake{release: release}), nil
}

func handshakeOf(ctx context.Context) *handshake { return ctx.Value(handshakeKey{}).(*handshake) }

// awaitSession hangs up on a connection that gets no session in time. Keep-alives would hold it open for ever.
func (h *handshake) awaitSession(conn *quic.Conn, timeout time.Duration) {
	h.conn = conn
	h.deadline = time.AfterFunc(timeout, func() { hangUp(conn) })
}

func (h *handshake) finish() {
	h.deadline.Stop()
	h.release()
}
