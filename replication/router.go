package replication

import (
	"bytes"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/oyako-net/oyako/replication/internal/link"
	"github.com/oyako-net/oyako/replication/internal/notice"
	"github.com/oyako-net/oyako/replication/transport"
)

// What a router keeps of a caller that has not finished its Hello: room for the longest to come thrice.
const (
	routerBytes     = 4 * notice.MaxToken
	routerDatagrams = 128
)

var helloChannels = []link.Channel{notice.Channel: {Delivery: link.Ordered, Paced: true, MaxIn: notice.MaxToken + 64}}

// Router lets many servers share listeners. It sends a new client where its token leads,
// and one that resumes to the server that it had. It is safe from any goroutine.
type Router struct {
	route    func(Applicant) (*Branch, error)
	sessions sync.Map // notice.Secret to *Branch

	mu     sync.Mutex
	door   door
	watch  stopwatch
	closed bool
}

// NewRouter returns a router that asks route where each client belongs. The client is shown the text of
// an error. Route runs inside [Router.Update], and must neither block nor call the router.
func NewRouter(route func(Applicant) (*Branch, error)) *Router { return &Router{route: route} }

// Listen makes the router accept clients from more listeners. They stay the caller's to close.
func (r *Router) Listen(listeners ...transport.Listener) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.door.listeners = append(r.door.listeners, listeners...)
}

// Accept takes a connection that did not come from one of the router's listeners.
func (r *Router) Accept(conn transport.Conn) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.door.add(conn); r.closed {
		r.door.close(shutDown)
	}
}

// Update routes the clients that have introduced themselves, and turns away
// those that have not within 10 s. Of more than 2,048 that wait, the oldest go.
func (r *Router) Update(now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	before := r.watch.elapsed
	passed := min(r.watch.at(now, math.MaxInt64)-before, maxStall)
	if r.door.poll(r.door.add); r.closed {
		r.door.close(shutDown)
	}
	r.door.callers = slices.DeleteFunc(r.door.callers, func(c *caller) bool {
		c.waited += passed
		to, refusal := r.hear(c)
		if to != nil {
			refusal = to.take(c)
		}
		if refusal != "" {
			_ = c.conn.Close(refusal)
		}
		return to != nil || refusal != ""
	})
}

// hear returns where a caller belongs, or why it belongs nowhere, or neither if it has yet to say.
func (r *Router) hear(c *caller) (to *Branch, refusal string) {
	for {
		data, err := c.conn.Receive()
		switch {
		case err != nil, data == nil && c.waited > callerTimeout:
			return nil, tooSilent
		case data == nil:
			return nil, ""
		}
		c.heard = append(c.heard, bytes.Clone(data))
		if ticket, ok := notice.ReadResume(data); ok {
			if b, ok := r.sessions.Load(ticket.Secret); ok {
				return b.(*Branch), ""
			}
			return nil, sessionOver
		}
		hello, refusal := c.greet(data, helloChannels, r.watch.elapsed)
		switch {
		case refusal != "":
			return nil, refusal
		case hello != nil:
			if to, err = r.route(Applicant{hello.Token, c.info.Transport, c.info.Remote}); err != nil {
				return nil, err.Error()
			}
			return to, ""
		case c.link.PayloadReceived > routerBytes || len(c.heard) >= routerDatagrams:
			return nil, tooTalkative
		}
	}
}

// Close turns away the clients that wait, and all later ones. It leaves the branches open.
func (r *Router) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	r.door.poll(r.door.add)
	r.door.close(shutDown)
}
