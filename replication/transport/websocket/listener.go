//go:build !js

package websocket

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/coder/websocket"

	"github.com/oyako-net/oyako/replication/internal/beneath"
	"github.com/oyako-net/oyako/replication/internal/origin"
	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/internal/link"
)

// ListenOptions adjust a [Listener]. Nil, or a zero field, means the default.
type ListenOptions struct {
	_ [0]func() // lets it gain fields of any type

	// Origins lists whose pages may connect besides the server's own:
	// "https://game.example", "https://*.game.example", or "*" for all.
	Origins []string
	// Backlog is how many connections may wait for Accept. The default is 128.
	Backlog int
	// Timeout is how long a client may be silent. The default is 10 s, the least 3 s.
	Timeout time.Duration
}

// Listener is a [transport.Listener] and an [http.Handler], to mount on any path of a game's own server.
// It is safe from any goroutine.
type Listener struct {
	origins origin.Policy
	backlog *link.Backlog
	timeout time.Duration
}

// NewListener returns a listener that waits to be mounted. It opens no socket.
func NewListener(opts *ListenOptions) (*Listener, error) {
	opts = cmp.Or(opts, &ListenOptions{})
	origins, badOrigin := origin.NewPolicy(opts.Origins)
	backlog, badBacklog := link.NewBacklog(opts.Backlog)
	timeout, badTimeout := link.Timeout(opts.Timeout)
	if err := cmp.Or(badOrigin, badBacklog, badTimeout); err != nil {
		return nil, fmt.Errorf("websocket: %w", err)
	}
	return &Listener{origins: origins, backlog: backlog, timeout: timeout}, nil
}

// ServeHTTP turns a request into a connection, which outlives the call.
func (l *Listener) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if l.origins.AdmitSameOrigin(w, r) {
		l.backlog.Admit(w, func() (link.Wire, error) { return l.upgrade(w, r) })
	}
}

// Accept implements [transport.Listener].
func (l *Listener) Accept() (transport.Conn, error) { return l.backlog.Accept() }

// Close implements [transport.Listener]. It waits up to a second for goodbyes
// to be heard, and leaves the HTTP server running.
func (l *Listener) Close() error {
	l.backlog.Close()
	return nil
}

func (l *Listener) upgrade(w http.ResponseWriter, r *http.Request) (link.Wire, error) {
	var (
		s        nativeSocket
		upgraded *wire
		err      error
	)
	s.ws, err = websocket.Accept(beneath.Response(w, s.adopt), r, &websocket.AcceptOptions{
		InsecureSkipVerify: true, // of the origin, which ServeHTTP has checked
		OnPingReceived:     s.mayPong,
		OnPongReceived:     func(context.Context, []byte) { upgraded.silence.Store(0) },
	})
	if err != nil {
		return nil, err
	}
	upgraded = newWire(&s, r.RemoteAddr, s.secure, l.timeout)
	upgraded.speaks, upgraded.ping = true, func() { _ = s.ws.Ping(context.Background()) }
	return upgraded, nil
}
