package netsim

import (
	"fmt"
	"sync"
	"time"

	"github.com/oyako-net/oyako/replication/internal/netutil"
	"github.com/oyako-net/oyako/replication/transport"
)

var errBroken = fmt.Errorf("%w: the simulated link broke", transport.ErrClosed)

// Conn is one end of a connection through a [Network]. It is a [transport.Conn].
// Its other methods act on both directions, and are safe from any goroutine.
type Conn struct {
	pair    *connPair
	in, out *path
	info    transport.Info
}

// connPair is what the two ends of a connection share.
type connPair struct {
	network *Network

	mu       sync.Mutex
	up, down path // up leads to the server
	filter   func(toServer bool, datagram []byte) bool
}

// lock takes mu, and returns the network's time.
func (p *connPair) lock() time.Duration {
	p.mu.Lock()
	return time.Duration(p.network.elapsed.Load())
}

// Send implements [transport.Conn].
func (c *Conn) Send(datagram []byte) error {
	pair := c.pair
	now := pair.lock()
	defer pair.mu.Unlock()
	if err := c.in.ended(now); err != nil {
		return err
	}
	if len(datagram) > c.info.MaxPayload {
		return transport.ErrTooLarge
	}
	if pair.filter == nil || pair.runFilter(c.out == &pair.up, datagram) {
		c.out.send(now, datagram, c.info.Overhead)
	}
	return nil
}

// runFilter reports whether to keep a datagram. It releases mu meanwhile, so that the filter may use the connection.
func (p *connPair) runFilter(toServer bool, datagram []byte) bool {
	filter := p.filter
	p.mu.Unlock()
	defer p.mu.Lock()
	return filter(toServer, datagram)
}

// Receive implements [transport.Conn].
func (c *Conn) Receive() ([]byte, error) {
	now := c.pair.lock()
	defer c.pair.mu.Unlock()
	return c.in.receive(now)
}

// Info implements [transport.Conn]. Like UDP, it does not know the bandwidth.
func (c *Conn) Info() transport.Info { return c.info }

// Close implements [transport.Conn]. The goodbye is never lost: it waits out an
// outage and the bandwidth queue, takes its part of the round trip, and is read after
// the datagrams due by then.
func (c *Conn) Close(reason string) error {
	now := c.pair.lock()
	defer c.pair.mu.Unlock()
	if c.in.ended(now) == nil {
		c.in.end(now, transport.ErrClosed)
		c.out.sendEnd(now, &transport.GoodbyeError{Reason: netutil.TruncateUTF8(reason, transport.MaxReason)})
	}
	return nil
}

// SetConditions applies to what is sent from now on. It panics if [Conditions.Check] fails.
func (c *Conn) SetConditions(conditions Conditions) {
	conditions.mustCheck()
	c.pair.lock()
	defer c.pair.mu.Unlock()
	c.in.Conditions, c.out.Conditions = conditions, conditions
}

// Outage drops every datagram that is sent, or would arrive, within d from now.
func (c *Conn) Outage(d time.Duration) {
	now := c.pair.lock()
	defer c.pair.mu.Unlock()
	c.in.startOutage(now, now+d)
	c.out.startOutage(now, now+d)
}

// Break ends the connection at both ends at once, as a timeout would: the error
// matches [transport.ErrClosed], and is no [transport.GoodbyeError].
func (c *Conn) Break() {
	now := c.pair.lock()
	defer c.pair.mu.Unlock()
	c.in.end(now, errBroken)
	c.out.end(now, errBroken)
}

// Filter calls keep with every datagram as it is sent, before any fault, and drops
// those that it refuses. The bytes are the sender's: keep must not change or
// hold them. Nil removes the filter.
func (c *Conn) Filter(keep func(toServer bool, datagram []byte) bool) {
	c.pair.lock()
	defer c.pair.mu.Unlock()
	c.pair.filter = keep
}

// bothEnded reports whether both ends know that the connection has ended.
func (c *Conn) bothEnded() bool {
	now := c.pair.lock()
	defer c.pair.mu.Unlock()
	return c.in.ended(now) != nil && c.out.ended(now) != nil
}
