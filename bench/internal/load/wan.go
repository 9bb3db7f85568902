package load

import (
	"math/rand/v2"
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

// wan adds delay and loss to the clients' connections. All of a round trip's delay is on the way up: a server cannot tell
// the difference, and the large datagrams that come down need no copy.
type wan struct {
	random *rand.Rand
	now    int64 // Unix milliseconds, as of the last release
	// held is the datagrams on their way, by the millisecond in which they are due, modulo its length.
	held [longestRoundTrip/time.Millisecond + 1]heldDatagrams
}

// heldDatagrams are those that are due in one millisecond. Its slices are reused.
type heldDatagrams struct {
	datagrams []heldDatagram
	data      []byte // of them all, one after another
}

type heldDatagram struct {
	conn transport.Conn
	size int
}

func newWAN(seed uint64) *wan { return &wan{random: rand.New(rand.NewPCG(seed, 6))} }

func (w *wan) lost() bool { return w.random.Float64() < wanLoss }

func (w *wan) dueAt(millisecond int64) *heldDatagrams { return &w.held[millisecond%int64(len(w.held))] }

// release advances the clock, and sends the datagrams that are due.
func (w *wan) release(now time.Time) {
	end := now.UnixMilli()
	for ms := w.now + 1; ms <= min(end, w.now+int64(len(w.held))); ms++ {
		due := w.dueAt(ms)
		data := due.data
		for _, d := range due.datagrams {
			_ = d.conn.Send(data[:d.size]) // a failure is like a loss
			data = data[d.size:]
		}
		due.datagrams, due.data = due.datagrams[:0], due.data[:0]
	}
	w.now = end
}

// wanConn is a client's connection through a wan.
type wanConn struct {
	transport.Conn
	wan       *wan
	roundTrip time.Duration
}

// Send holds a copy of the datagram. A connection that has ended says so on Receive.
func (c *wanConn) Send(datagram []byte) error {
	if c.wan.lost() {
		return nil
	}
	due := c.wan.dueAt(c.wan.now + c.roundTrip.Milliseconds())
	due.datagrams = append(due.datagrams, heldDatagram{c.Conn, len(datagram)})
	due.data = append(due.data, datagram...)
	return nil
}

func (c *wanConn) Receive() ([]byte, error) {
	for {
		datagram, err := c.Conn.Receive()
		if datagram == nil || !c.wan.lost() {
			return datagram, err
		}
	}
}
