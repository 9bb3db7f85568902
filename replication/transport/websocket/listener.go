//go:build !js

package websocket

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/coder/websocket"

	"github.com/oyako-net/oyako/replication/internal/strictws"
	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/internal/webconn"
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
	base *webconn.Listener
}

// NewListener returns a listener to mount on an HTTP server. It opens no socket.
func NewListener(opts *ListenOptions) (*Listener, error) {
	opts = cmp.Or(opts, &ListenOptions{})
	base, err := webconn.NewListener(opts.Origins, opts.Backlog, opts.Timeout)
	if err != nil {
		return nil, fmt.Errorf("websocket: %w", err)
	}
	return &Listener{base: base}, nil
}

// ServeHTTP turns a request into a connection, which outlives the call.
func (l *Listener) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if l.base.Origins.AdmitSameOrigin(w, r) {
		l.base.Admit(w, func() (webconn.BlockingConn, error) { return l.upgrade(w, r) })
	}
}

// Accept implements [transport.Listener].
func (l *Listener) Accept() (transport.Conn, error) { return l.base.Accept() }

// Close implements [transport.Listener]. It waits up to a second for goodbyes
// to arrive, and leaves the HTTP server running.
func (l *Listener) Close() error { return l.base.Close() }

func (l *Listener) upgrade(w http.ResponseWriter, r *http.Request) (webconn.BlockingConn, error) {
	var (
		s        nativeSocket
		upgraded *blockingConn
		err      error
	)
	s.ws, err = websocket.Accept(strictws.ResponseWriter(w, s.setConn), r, &websocket.AcceptOptions{
		InsecureSkipVerify: true, // ServeHTTP has checked the origin
		OnPingReceived:     s.shouldPong,
		OnPongReceived:     func(context.Context, []byte) { upgraded.silentIntervals.Store(0) },
	})
	if err != nil {
		return nil, err
	}
	upgraded = newBlockingConn(&s, r.RemoteAddr, s.secure, l.base.Timeout)
	upgraded.sendsKeepAlives = true
	upgraded.ping = func() { _ = s.ws.Ping(context.Background()) }
	return upgraded, nil
}
