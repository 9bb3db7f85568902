package load

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/oyako-net/oyako/replication/transport"
)

// The network of a scenario with WAN.
const (
	shortestRoundTrip = 30 * time.Millisecond
	longestRoundTrip  = 200 * time.Millisecond
	wanLoss           = 0.05 // each way
)

// roundTrips returns one for each client. They are spread evenly, in an order that has nothing to do with that of joining.
func (s Scenario) roundTrips() []time.Duration {
	trips := make([]time.Duration, s.Clients)
	for client, rank := range rand.New(rand.NewPCG(s.Seed, 5)).Perm(s.Clients) {
		trips[client] = shortestRoundTrip + (longestRoundTrip-shortestRoundTrip)*time.Duration(rank)/time.Duration(max(s.Clients-1, 1))
	}
	return trips
}

// wanConn adds a round trip and loss to a client's connection. All of the delay is on the way up: a server cannot tell the
// difference, and the large datagrams that come down need no copy.
type wanConn struct {
	transport.Conn
	roundTrip time.Duration
	random    *rand.Rand
	now       time.Time // as of the last release
	// held is the datagrams on their way, the oldest first. Its spare capacity keeps their buffers for reuse.
	held []heldDatagram
}

// heldDatagram is a datagram that leaves at a time.
type heldDatagram struct {
	due  time.Time
	data []byte
}

func (c *wanConn) lost() bool { return c.random.Float64() < wanLoss }

// Send holds a copy of the datagram. A connection that has ended says so on Receive.
func (c *wanConn) Send(datagram []byte) error {
	if c.lost() {
		return nil
	}
	c.held = slices.Grow(c.held, 1)[:len(c.held)+1]
	last := &c.held[len(c.held)-1]
	last.due = c.now.Add(c.roundTrip)
	last.data = append(last.data[:0], datagram...)
	return nil
}

func (c *wanConn) Receive() ([]byte, error) {
	for {
		datagram, err := c.Conn.Receive()
		if datagram == nil || !c.lost() {
			return datagram, err
		}
	}
}

// release sets the connection's clock, and sends the datagrams that are due.
func (c *wanConn) release(now time.Time) {
	c.now = now
	for len(c.held) > 0 && !c.held[0].due.After(now) {
		first := c.held[0]
		_ = c.Conn.Send(first.data) // a failure is like a loss
		rest := copy(c.held, c.held[1:])
		c.held[rest] = first
		c.held = c.held[:rest]
	}
}
