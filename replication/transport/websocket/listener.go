//go:build !js

package websocket

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/coder/websocket"

	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/internal/link"
	"github.com/oyako-net/oyako/replication/transport/internal/origin"
)

// Options adjust a [Listener]. Nil means the defaults.
type Options struct {
	// Origins lists whose pages may connect besides the server's own:
	// "https://game.example", "https://*.game.example", or "*" for all.
	Origins []string
	// Backlog is how many connections may wait for Accept. The default is 128.
	Backlog int
	// Timeout is how long a client may be silent. The default is 10 s, the least 3 s.
	Timeout time.Duration
}

// Listener is a [transport.Listener] and an [http.Handler], to mount on any path of a game's own server.
type Listener struct {
	origins origin.Policy
	backlog *link.Backlog
	timeout time.Duration
}

// NewListener returns a listener that waits to be mounted. It opens no socket.
func NewListener(opts *Options) (*Listener, error) {
	if opts == nil {
		opts = &Options{}
	}
	origins, err := origin.NewPolicy(opts.Origins)
	if err != nil {
		return nil, fmt.Errorf("websocket: %w", err)
	}
	return &Listener{origins: origins, backlog: link.NewBacklog(opts.Backlog), timeout: link.Timeout(opts.Timeout)}, nil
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
	s.ws, err = websocket.Accept(hijacker{w, s.adopt}, r, &websocket.AcceptOptions{
		InsecureSkipVerify: true, // of the origin, which ServeHTTP has checked
		OnPongReceived:     func(context.Context, []byte) { upgraded.silence.Store(0) },
	})
	if err != nil {
		return nil, err
	}
	upgraded = newWire(&s, r.RemoteAddr, s.secure, l.timeout)
	upgraded.ping = func() { _ = s.ws.Ping(context.Background()) }
	return upgraded, nil
}

// hijacker shows the connection that the library takes from a response.
type hijacker struct {
	http.ResponseWriter
	show func(net.Conn)
}

func (h hijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffers, err := http.NewResponseController(h.ResponseWriter).Hijack()
	if err == nil {
		h.show(conn)
	}
	return conn, buffers, err
}
