package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/internal/origin"
	"github.com/oyako-net/oyako/replication/internal/session"
	"github.com/oyako-net/oyako/replication/transport"
)

// MaxFrame is the most bytes that a client may send in one frame.
const MaxFrame = 64 << 10

// Stream carries whole frames, reliably and in order. One goroutine receives while another sends.
type Stream interface {
	// Receive waits for a frame. It must refuse one beyond [MaxFrame] without holding it in memory.
	Receive() ([]byte, error)
	// Send waits until the frame is on its way.
	Send(frame []byte) error
	// Close makes the calls that wait return, with an error.
	Close()
}

// Caller describes a stream, as ServerOptions.Admit is to see it.
type Caller struct{ Transport, Remote string }

// Route gives conn to the server that a token is meant for, and returns that server's game. It is
// called from many goroutines. If it fails, the client is shown the error's text.
type Route func(token string, conn transport.Conn) (*ecs.Game, error)

// Options has the fields of plain.Options, which describes them, so that the one converts to the other.
type Options struct {
	Origins       []string
	MaxClients    int
	Frames, Bytes int
	Timeout       time.Duration
}

// Gateway translates between servers and plain clients. It is safe for concurrent use.
type Gateway struct {
	route   Route
	opts    Options
	origins origin.Policy
	serving chan struct{} // holds a token for each client

	mu      sync.Mutex
	schemas map[*ecs.Game]*gameSchema
}

// NewGateway returns a gateway to any number of servers. For one, [NewListener] is simpler. The options may be nil.
func NewGateway(route Route, opts *Options) (*Gateway, error) {
	set := *cmp.Or(opts, new(Options))
	set.MaxClients, set.Timeout = cmp.Or(max(set.MaxClients, 0), 1024), cmp.Or(max(set.Timeout, 0), 30*time.Second)
	set.Frames, set.Bytes = cmp.Or(max(set.Frames, 0), 1000), cmp.Or(max(set.Bytes, 0), 512<<10)
	origins, err := origin.NewPolicy(set.Origins)
	if err != nil {
		return nil, fmt.Errorf("plain.Options.Origins: %w", err)
	}
	return &Gateway{route: route, opts: set, origins: origins, serving: make(chan struct{}, set.MaxClients), schemas: map[*ecs.Game]*gameSchema{}}, nil
}

// Serve serves a client until it leaves, its server ends the session, or ctx is done.
// The client is told why. Serve closes the stream, and makes no call on it after returning.
func (g *Gateway) Serve(ctx context.Context, stream Stream, from Caller) {
	rc := &remoteClient{gateway: g, from: from, stream: newAsyncStream(stream, &g.opts)}
	reason := errors.New("the gateway has failed") // what the client is told after a panic
	defer func() {
		rc.out.add(byeEvent{"bye", reason.Error()})
		rc.stream.close(rc.out.take())
	}()
	select {
	case g.serving <- struct{}{}:
		defer func() { <-g.serving }()
		reason = rc.run(ctx)
	default:
		reason = fmt.Errorf("the gateway is full (%d clients)", g.opts.MaxClients)
	}
}

// dial connects by a pipe to the server that a token is meant for.
func (g *Gateway) dial(token string, from Caller) (*gameSchema, transport.Conn, error) {
	clientEnd, serverEnd := transport.Pipe()
	game, err := g.route(token, proxyConn{serverEnd, from})
	var described *gameSchema
	if err == nil {
		described, err = g.schemaOf(game)
	}
	if err != nil {
		_ = clientEnd.Close("")
	}
	return described, clientEnd, err
}

func (g *Gateway) schemaOf(game *ecs.Game) (_ *gameSchema, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.schemas[game] == nil {
		g.schemas[game], err = newGameSchema(game)
	}
	return g.schemas[game], err
}

// proxyConn is the server's end of a pipe. It reports the remote client's transport and address as its own.
type proxyConn struct {
	transport.Conn
	from Caller
}

func (p proxyConn) Info() transport.Info {
	info := p.Conn.Info()
	info.Transport, info.Remote = p.from.Transport, p.from.Remote
	return info
}

// Listener is a gateway to the one server that listens to it. It is a [transport.Listener].
type Listener struct {
	*Gateway
	*session.Backlog
}

// NewListener returns a listener for a server of the game. It opens no socket. The options may be nil.
func NewListener(game *ecs.Game, opts *Options) (*Listener, error) {
	l := new(Listener)
	g, err := NewGateway(func(_ string, conn transport.Conn) (*ecs.Game, error) { return game, l.Add(conn, nil) }, opts)
	if err != nil {
		return nil, err
	}
	if _, err := g.schemaOf(game); err != nil {
		return nil, err
	}
	l.Gateway, l.Backlog = g, session.NewBacklog(g.opts.MaxClients)
	return l, nil
}
