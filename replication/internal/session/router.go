package session

import (
	"bytes"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/clock"
	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/link"
	"github.com/oyako-net/oyako/replication/transport"
)

// What a router keeps of a connection that has not finished its hello: room for the longest to come three times.
const (
	routerBytes     = 4 * control.MaxToken
	routerDatagrams = 128
)

var helloChannels = []link.Channel{control.Channel: {Delivery: plan.Ordered, Internal: true, MaxIn: control.MaxToken + 64}}

// Router lets many servers share listeners. It sends a new client where its token leads,
// and one that resumes to the server that it had. It is safe from any goroutine.
type Router struct {
	route    func(token string) (*Branch, error)
	sessions sync.Map // control.Secret to *Branch

	mu         sync.Mutex
	handshakes Handshakes
	stopwatch  clock.Stopwatch
	closed     bool
}

// NewRouter returns a router. Route says where the client with a token belongs, or gives an error whose text
// the client is shown. It runs inside [Router.Update], and must neither block nor call the router.
func NewRouter(route func(token string) (*Branch, error)) *Router { return &Router{route: route} }

// Listen makes the router accept clients from more listeners. They stay the caller's to close.
func (r *Router) Listen(listeners ...transport.Listener) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.handshakes.Listen(listeners)
}

// Accept takes a connection that did not come from one of the listeners.
func (r *Router) Accept(conn transport.Conn) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.handshakes.Add(conn)
	if r.closed {
		r.handshakes.ClosePending(ReasonShutDown)
	}
}

// Update routes the clients that have said who they are, and closes the connections that have not in time.
func (r *Router) Update(now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	before := r.stopwatch.Elapsed
	passed := min(r.stopwatch.Advance(now, clock.MaxStep)-before, MaxStall)
	r.handshakes.Poll(r.handshakes.Add)
	if r.closed {
		r.handshakes.ClosePending(ReasonShutDown)
	}
	r.handshakes.Pending = slices.DeleteFunc(r.handshakes.Pending, func(c *PendingConn) bool {
		c.Waited += passed
		to, err := r.read(c)
		if to != nil {
			err = to.Add(c.Conn, c.datagrams)
		}
		if err != nil {
			_ = c.Conn.Close(err.Error())
		}
		return to != nil || err != nil
	})
}

// read returns where a connection belongs, or why it belongs nowhere, or neither if it has yet to say.
func (r *Router) read(c *PendingConn) (*Branch, error) {
	for {
		data, err := c.Conn.Receive()
		switch {
		case err != nil, data == nil && c.Waited > HandshakeTimeout:
			return nil, errors.New(ReasonTimeout)
		case data == nil:
			return nil, nil
		}
		c.datagrams = append(c.datagrams, bytes.Clone(data))
		if request, ok := control.ReadResume(data); ok {
			if b, ok := r.sessions.Load(request.Secret); ok {
				return b.(*Branch), nil
			}
			return nil, errors.New(ReasonSessionOver)
		}
		hello, refusal := c.ReadHello(data, helloChannels, r.stopwatch.Elapsed)
		switch {
		case refusal != "":
			return nil, errors.New(refusal)
		case hello != nil:
			return r.route(hello.Token)
		case c.Link.PayloadReceived > routerBytes || len(c.datagrams) >= routerDatagrams:
			return nil, errors.New(ReasonTooMuchData)
		}
	}
}

// Close closes the pending connections, and all later ones. It leaves the branches open.
func (r *Router) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	r.handshakes.Poll(r.handshakes.Add)
	r.handshakes.ClosePending(ReasonShutDown)
}
