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

// ErrFrameTooLong ends a session for good, unlike a stream's other errors.
var ErrFrameTooLong = fmt.Errorf("a frame is too long; %d is the most bytes", MaxFrame)

// ErrGoingAway is the end of a stream whose page has most likely been closed. Its session waits only a moment to be resumed.
var ErrGoingAway = errors.New("it is going away")

const helloTimeout = 10 * time.Second

// Stream carries whole frames, reliably and in order. One goroutine receives while another sends.
type Stream interface {
	// Receive waits for a frame. It must refuse one beyond [MaxFrame], with [ErrFrameTooLong], without holding it in memory.
	Receive() ([]byte, error)
	// Send waits until the frame is on its way.
	Send(frame []byte) error
	// Close makes the calls that wait return, with an error.
	Close()
}

// Caller describes a stream, as ServerOptions.Admit is to see it.
type Caller struct{ Transport, Remote string }

// Route leads to the servers. Its functions are called from many goroutines. If one fails, the client is shown the error's text.
type Route struct {
	// Game returns the game of the server that a token is meant for.
	Game func(token string) (*ecs.Game, error)
	// Accept passes a connection on to the server that it asks for.
	Accept func(conn transport.Conn) error
}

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
	serving chan struct{} // holds a token for each connection
	waiting chan struct{} // holds a token for each session that waits to be resumed

	mu       sync.Mutex
	schemas  map[*ecs.Game]*gameSchema
	sessions map[string]*resumable // by secret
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
	return &Gateway{
		route: route, opts: set, origins: origins,
		serving: make(chan struct{}, set.MaxClients), waiting: make(chan struct{}, set.MaxClients),
		schemas: map[*ecs.Game]*gameSchema{}, sessions: map[string]*resumable{},
	}, nil
}

// Serve serves a client until it leaves, its connection breaks, its server ends the session, or ctx is done.
// If the session is over, the client is told why. Serve closes the stream, and makes no call on it after returning.
func (g *Gateway) Serve(ctx context.Context, stream Stream, from Caller) {
	async := newAsyncStream(stream, &g.opts)
	lastFrames := refusal(errors.New("the gateway has failed")) // what the client is told after a panic
	defer func() { async.close(lastFrames) }()
	select {
	case g.serving <- struct{}{}:
		defer func() { <-g.serving }()
	default:
		lastFrames = refusal(fmt.Errorf("the gateway is full (%d clients)", g.opts.MaxClients))
		return
	}
	rc, err := g.open(ctx, async, from)
	if err != nil {
		lastFrames = refusal(err)
		return
	}
	lastFrames = rc.serve(ctx, async)
}

// refusal returns the frames that say only why a connection ends.
func refusal(reason error) [][]byte {
	var out outbox
	out.add(byeEvent{"bye", reason.Error()})
	return out.take()
}

// open waits for a connection's first frame, and returns the session that it begins or resumes.
func (g *Gateway) open(ctx context.Context, stream *asyncStream, from Caller) (*remoteClient, error) {
	var frame []byte
	select {
	case frame = <-stream.incoming:
	case err := <-stream.failed:
		return nil, err
	case <-time.After(min(helloTimeout, g.opts.Timeout)):
		return nil, errors.New("the client did not say hello in time")
	case <-ctx.Done():
		return nil, errors.New(session.ReasonShutDown)
	}
	first, err := parseOpening(frame)
	switch {
	case err != nil:
		return nil, err
	case first.Type == "resume":
		return g.resume(first, from)
	}
	return g.join(first, from)
}

// join connects to the server that a hello's token is meant for.
func (g *Gateway) join(hello *command, from Caller) (*remoteClient, error) {
	game, err := g.route.Game(hello.Token)
	if err != nil {
		return nil, err
	}
	described, err := g.schemaOf(game)
	if err != nil {
		return nil, err
	}
	rc := &remoteClient{gateway: g, version: hello.Version}
	conn, err := rc.dial(from)
	if err != nil {
		return nil, err
	}
	return rc, rc.startClient(described, conn, hello)
}

func (g *Gateway) schemaOf(game *ecs.Game) (_ *gameSchema, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.schemas[game] == nil {
		g.schemas[game], err = newGameSchema(game)
	}
	return g.schemas[game], err
}

// Listener is a gateway to the one server that listens to it. It is a [transport.Listener].
type Listener struct {
	*Gateway
	*session.Backlog
}

// NewListener returns a listener for a server of the game. It opens no socket. The options may be nil.
func NewListener(game *ecs.Game, opts *Options) (*Listener, error) {
	l := new(Listener)
	g, err := NewGateway(Route{
		Game:   func(string) (*ecs.Game, error) { return game, nil },
		Accept: func(conn transport.Conn) error { return l.Add(conn, nil) },
	}, opts)
	if err != nil {
		return nil, err
	}
	if _, err := g.schemaOf(game); err != nil {
		return nil, err
	}
	l.Gateway, l.Backlog = g, session.NewBacklog(g.opts.MaxClients)
	return l, nil
}
