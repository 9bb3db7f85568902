package replication

import (
	"bytes"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/link"
	"github.com/oyako-net/oyako/replication/internal/routing"
	"github.com/oyako-net/oyako/replication/transport"
)

// What a router keeps of a caller that has not finished its Hello: room for the longest to come thrice.
const (
	routerBytes     = 4 * control.MaxToken
	routerDatagrams = 128
)

var helloChannels = []link.Channel{control.Channel: {Delivery: link.Ordered, Internal: true, MaxIn: control.MaxToken + 64}}

func init() {
	routing.New = func(route routing.Route) routing.Router { return &router{route: route} }
}

// router implements routing.Router.
type router struct {
	route    routing.Route
	sessions sync.Map // control.Secret to *branch

	mu     sync.Mutex
	door   door
	watch  stopwatch
	closed bool
}

func (r *router) Listen(listeners ...transport.Listener) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.door.listeners = append(r.door.listeners, listeners...)
}

func (r *router) Accept(conn transport.Conn) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.door.add(conn); r.closed {
		r.door.close(shutDown)
	}
}

func (r *router) Update(now time.Time) {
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
func (r *router) hear(c *caller) (to *branch, refusal string) {
	for {
		data, err := c.conn.Receive()
		switch {
		case err != nil, data == nil && c.waited > callerTimeout:
			return nil, tooSilent
		case data == nil:
			return nil, ""
		}
		c.heard = append(c.heard, bytes.Clone(data))
		if ticket, ok := control.ReadResume(data); ok {
			if b, ok := r.sessions.Load(ticket.Secret); ok {
				return b.(*branch), ""
			}
			return nil, sessionOver
		}
		hello, refusal := c.greet(data, helloChannels, r.watch.elapsed)
		switch {
		case refusal != "":
			return nil, refusal
		case hello != nil:
			b, err := r.route(hello.Token)
			if err != nil {
				return nil, err.Error()
			}
			return b.(*branch), ""
		case c.link.PayloadReceived > routerBytes || len(c.heard) >= routerDatagrams:
			return nil, tooTalkative
		}
	}
}

func (r *router) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	r.door.poll(r.door.add)
	r.door.close(shutDown)
}
