package udp

import (
	"fmt"
	"sync"
	"time"

	"github.com/oyako-net/oyako/replication/transport"
)

var errExhausted = fmt.Errorf("udp: %w: its sequence numbers are used up; connect again", transport.ErrClosed)

// A conn is either side of a connection. The game calls its exported methods, and
// the socket's goroutines call receive, tick and transmit. It reads no clock.
type conn struct {
	outbox *outbox

	mu        sync.Mutex // guards the rest; never held across a system call
	session   *session
	route     route  // proven: the other side receives there
	remote    string // route.remote, formatted once for Info
	in, out   queue  // plaintext
	scheduled bool   // the outbox will call transmit
	err       error  // why the connection has ended, or nil

	keepAlive keepAlive
	farewell  farewell
	migration *migration // nil on a client, since servers do not move
}

func newConn(now time.Time, o *outbox, s *session, r route, timeout time.Duration) *conn {
	return &conn{
		outbox:    o,
		session:   s,
		route:     r,
		remote:    r.remote.String(),
		keepAlive: keepAlive{timeout: timeout, heardAt: now},
	}
}

func (c *conn) Send(datagram []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil {
		return c.err
	}
	if len(datagram) > c.maxPayload() {
		return fmt.Errorf("udp: %w: %d bytes, and at most %d fit", transport.ErrTooLarge, len(datagram), c.maxPayload())
	}
	c.out.push(datagram)
	c.schedule()
	return nil
}

func (c *conn) Receive() ([]byte, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if datagram := c.in.pop(); datagram != nil {
		return datagram, nil
	}
	return nil, c.err
}

func (c *conn) Info() transport.Info {
	c.mu.Lock()
	defer c.mu.Unlock()
	return transport.Info{
		Transport:  "udp",
		Remote:     c.remote,
		MaxPayload: c.maxPayload(),
		Overhead:   c.route.headerBytes() + sealOverhead,
	}
}

func (c *conn) Close(reason string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil {
		c.err = transport.ErrClosed
		c.farewell = newFarewell(reason)
		c.schedule()
	}
	return nil
}

// hangUp closes the connection and releases all its goodbyes, for a socket about to close.
func (c *conn) hangUp(reason string) {
	_ = c.Close(reason) // never fails
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.farewell.release(goodbyeCopies) {
		c.schedule()
	}
}

// receive takes a sealed datagram, which it may overwrite, and reports whether it
// was authentic and new. Any other changes nothing.
func (c *conn) receive(now time.Time, from route, h header, datagram []byte) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil {
		return false
	}
	body, newest, ok := c.session.open(h, datagram)
	if !ok {
		return false
	}
	c.keepAlive.hear(now)

	switch {
	case h.kind == kindData:
		c.in.push(body)
	case h.kind == kindGoodbye:
		c.abort(&transport.GoodbyeError{Reason: cutReason(string(body))})
		return true
	case len(body) != tokenSize:
		// A malformed ping or pong.
	case h.kind == kindPing:
		c.keepAlive.answer(token(body))
		c.schedule()
	case c.migration != nil && c.migration.conclude(from, token(body)):
		c.route, c.remote = from, from.remote.String()
	}

	// A straggler says nothing about where the client is now.
	if c.migration != nil && newest && from != c.route && c.migration.notice(now, from, len(datagram)) {
		c.schedule()
	}
	return true
}

// tick runs the timers. It returns false once the connection has ended and has nothing left to say.
func (c *conn) tick(now time.Time) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.err != nil:
		if c.farewell.release(1) {
			c.schedule()
		}
	case c.keepAlive.expired(now):
		c.abort(fmt.Errorf("udp: %w: timed out after %v without a datagram from %s",
			transport.ErrClosed, c.keepAlive.timeout, c.remote))
	// A server waits to hear that its welcome arrived; a client pings to say so.
	case (c.keepAlive.heard || c.migration == nil) && c.keepAlive.tick(now):
		c.schedule()
	}
	return c.err == nil || c.farewell.pending()
}

func (c *conn) transmit(p *packet) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.session.exhausted() {
		c.abort(errExhausted)
	}
	k, body, to := c.next()
	if body == nil {
		c.scheduled = false
		return false
	}
	p.route, p.data = to, c.session.seal(p.data, k, body)
	return true
}

// next takes the most urgent thing to say. The body is nil if there is none.
func (c *conn) next() (k kind, body []byte, to route) {
	if c.err == nil {
		if c.migration != nil && c.migration.take() {
			return kindPing, c.migration.token[:], c.migration.route
		}
		if k, body = c.keepAlive.take(); body != nil {
			return k, body, c.route
		}
	}
	if body = c.out.pop(); body != nil {
		return kindData, body, c.route
	}
	return kindGoodbye, c.farewell.take(), c.route
}

// abort ends the connection without another datagram.
func (c *conn) abort(err error) {
	if c.err == nil {
		c.err = err
	}
	c.out, c.farewell = queue{}, farewell{}
}

func (c *conn) schedule() {
	if !c.scheduled {
		c.scheduled = true
		c.outbox.schedule(c)
	}
}

func (c *conn) maxPayload() int { return c.session.mtu - sealOverhead }
