// Package gateway speaks the open protocol over any stream of frames, for package plain and the lobby's service.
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

// Options are package plain's, which describes them.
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
	seats   chan struct{}

	mu      sync.Mutex
	lexicon map[*ecs.Game]*lexicon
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
	return &Gateway{route: route, opts: set, origins: origins, seats: make(chan struct{}, set.MaxClients), lexicon: map[*ecs.Game]*lexicon{}}, nil
}

// Serve plays a client's part until it leaves, its server ends the session, or ctx is done.
// The client is told why. Serve closes the stream, and makes no call on it after returning.
func (g *Gateway) Serve(ctx context.Context, stream Stream, from Caller) {
	l := openLine(stream, &g.opts)
	s := &remoteClient{line: l, opts: &g.opts}
	why := errors.New("the gateway has failed") // unless there is no panic
	defer func() {
		s.out.add(byeEvent{"bye", why.Error()})
		l.close(s.out.take())
	}()
	select {
	case g.seats <- struct{}{}:
		defer func() { <-g.seats }()
		why = s.run(ctx, func(token string) (*lexicon, transport.Conn, error) { return g.dial(token, from) })
	default:
		why = fmt.Errorf("the gateway is full (%d clients)", g.opts.MaxClients)
	}
}

func (g *Gateway) dial(token string, from Caller) (*lexicon, transport.Conn, error) {
	near, far := transport.Pipe()
	game, err := g.route(token, proxy{far, from})
	var words *lexicon
	if err == nil {
		words, err = g.lexiconOf(game)
	}
	if err != nil {
		_ = near.Close("")
	}
	return words, near, err
}

func (g *Gateway) lexiconOf(game *ecs.Game) (words *lexicon, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.lexicon[game] == nil {
		g.lexicon[game], err = newLexicon(game)
	}
	return g.lexicon[game], err
}

// proxy is a server's end of a pipe, which passes for the stream behind the other.
type proxy struct {
	transport.Conn
	from Caller
}

func (p proxy) Info() transport.Info {
	info := p.Conn.Info()
	info.Transport, info.Remote = p.from.Transport, p.from.Remote
	return info
}
