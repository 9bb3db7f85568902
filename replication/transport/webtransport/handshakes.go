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
	// maxUnvalidated is how many of them may start before their client has validated its address,
	// which costs a round trip. So forged addresses cannot use up the rest.
	maxUnvalidated = 32
)

// handshakeLimiter counts the QUIC connections that have no session yet.
type handshakeLimiter struct{ count atomic.Int64 }

// pendingConn is a QUIC connection that has no session yet. It is stored in the connection's context.
type pendingConn struct {
	release func() // removes it from the count; may be called twice

	// Set once QUIC's own handshake is over, before any request is served.
	conn     *quic.Conn
	deadline *time.Timer
}

type pendingConnKey struct{}

func (l *handshakeLimiter) needsValidation(net.Addr) bool { return l.count.Load() >= maxUnvalidated }

func (l *handshakeLimiter) begin(ctx context.Context, _ *quic.ClientInfo) (context.Context, error) {
	if l.count.Add(1) > maxHandshakes {
		l.count.Add(-1)
		return nil, errors.New("too many handshakes at once")
	}
	release := sync.OnceFunc(func() { l.count.Add(-1) })
	context.AfterFunc(ctx, release)
	return context.WithValue(ctx, pendingConnKey{}, &pendingConn{release: release}), nil
}

func pendingConnOf(ctx context.Context) *pendingConn {
	return ctx.Value(pendingConnKey{}).(*pendingConn)
}

// awaitSession closes a connection that gets no session in time. Keep-alives would hold it open for ever.
func (p *pendingConn) awaitSession(conn *quic.Conn, timeout time.Duration) {
	p.conn = conn
	p.deadline = time.AfterFunc(timeout, func() { closeQUIC(conn) })
}

func (p *pendingConn) finish() {
	p.deadline.Stop()
	p.release()
}
