package udp

import (
	"fmt"
	"sync"
	"time"

	"github.com/oyako-net/oyako/replication/internal/netutil"
	"github.com/oyako-net/oyako/replication/transport"
)

var errExhausted = fmt.Errorf("udp: %w: its sequence numbers are used up; connect again", transport.ErrClosed)

// A conn is either side of an established connection. The game calls its exported methods, and
// the socket's goroutines call receive, runTimers and nextPacket. It reads no clock.
type conn struct {
	scheduler *sendScheduler

	// The fields lie in the order in which they are needed: by Send and Receive, by each datagram, and rarely.
	mu         sync.Mutex // guards the rest; never held across a system call
	err        error      // why the connection has ended, or nil
	in, out    queue      // plaintext
	scheduled  bool       // the scheduler will call nextPacket
	maxPayload int
	remote     string // route.remote, formatted once for Info
	route      route  // validated: the other side is known to receive there

	cipher    cipherState
	keepAlive keepAlive
	goodbye   goodbyeSender
	isServer  bool // only a server follows the other side to a new address
	migration migration
}

func newConn(now time.Time, scheduler *sendScheduler, s *cipherState, r route, timeout time.Duration) *conn {
	return &conn{
		scheduler:  scheduler,
		maxPayload: s.mtu - sealOverhead,
		remote:     r.remote.String(),
		route:      r,
		cipher:     *s,
		keepAlive:  keepAlive{timeout: timeout, receivedAt: now},
	}
}

func (c *conn) Send(datagram []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil {
		return c.err
	}
	if len(datagram) > c.maxPayload {
		return fmt.Errorf("udp: %w: %d bytes, and at most %d fit", transport.ErrTooLarge, len(datagram), c.maxPayload)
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
		MaxPayload: c.maxPayload,
		Overhead:   c.route.headerBytes() + sealOverhead,
	}
}

func (c *conn) Close(reason string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil {
		c.err = transport.ErrClosed
		reason = netutil.TruncateUTF8(reason, transport.MaxReason)
		c.goodbye = goodbyeSender{reason: []byte(reason), due: 1, held: goodbyeCopies - 1}
		c.schedule()
	}
	return nil
}

// closeNow is Close for a socket that is about to close: all copies of the goodbye go out at once.
func (c *conn) closeNow(reason string) {
	_ = c.Close(reason) // never fails
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.goodbye.release(goodbyeCopies) {
		c.schedule()
	}
}

// receive handles a sealed datagram, which it may overwrite, and reports whether it
// was authentic and new. If not, the connection is unchanged.
func (c *conn) receive(now time.Time, from route, h header, datagram []byte) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil {
		return false
	}
	body, newest, ok := c.cipher.open(h, datagram)
	if !ok {
		return false
	}
	c.keepAlive.received, c.keepAlive.receivedAt = true, now

	switch {
	case h.kind == kindData:
		c.in.push(body)
	case h.kind == kindGoodbye:
		c.abort(&transport.GoodbyeError{Reason: netutil.TruncateUTF8(string(body), transport.MaxReason)})
		return true
	case len(body) != tokenSize:
		// A malformed ping or pong.
	case h.kind == kindPing:
		c.keepAlive.pong = pingToken(body)
		c.keepAlive.pongDue = true
		c.schedule()
	case c.isServer && c.migration.validate(from, pingToken(body)):
		c.route = from
		c.remote = from.remote.String()
	}

	// Only the newest datagram can start a migration: a reordered one may come from an old address.
	if c.isServer && newest && from != c.route && c.migration.observe(now, from, len(datagram)) {
		c.schedule()
	}
	return true
}

// runTimers returns false once the connection has ended and has nothing left to send.
func (c *conn) runTimers(now time.Time) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.err != nil:
		if c.goodbye.release(1) {
			c.schedule()
		}
	case c.keepAlive.expired(now):
		c.abort(fmt.Errorf("udp: %w: timed out after %v without a datagram from %s",
			transport.ErrClosed, c.keepAlive.timeout, c.remote))
	// A server pings only once it knows that its welcome arrived. A client pings at once, to confirm that.
	case (c.keepAlive.received || !c.isServer) && c.keepAlive.schedulePing(now):
		c.schedule()
	}
	return c.err == nil || c.goodbye.pending()
}

func (c *conn) nextPacket(p *packet) (ok, again bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cipher.exhausted() {
		c.abort(errExhausted)
	}
	k, body, to := c.dequeue()
	c.scheduled = body != nil && c.hasDue()
	if body == nil {
		return false, false
	}
	p.route = to
	p.data = c.cipher.seal(p.data, k, body)
	return true, c.scheduled
}

// hasDue reports whether dequeue may have another datagram, after it has given one.
func (c *conn) hasDue() bool {
	return c.out.length > 0 || c.goodbye.due > 0 || c.keepAlive.pingDue || c.keepAlive.pongDue
}

// dequeue removes the most urgent datagram to send. The body is nil if there is none.
func (c *conn) dequeue() (_ datagramKind, body []byte, to route) {
	if c.err == nil {
		if c.migration.due {
			c.migration.due = false
			return kindPing, c.migration.token[:], c.migration.route
		}
		if k, body := c.keepAlive.take(); body != nil {
			return k, body, c.route
		}
	}
	if body := c.out.pop(); body != nil {
		return kindData, body, c.route
	}
	return kindGoodbye, c.goodbye.take(), c.route
}

// abort ends the connection and drops all that it has yet to send, including a goodbye.
func (c *conn) abort(err error) {
	if c.err == nil {
		c.err = err
	}
	c.out, c.goodbye = queue{}, goodbyeSender{}
}

func (c *conn) schedule() {
	if !c.scheduled {
		c.scheduled = true
		c.scheduler.schedule(c)
	}
}
