package link

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/replication/transport"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

const (
	tick        = 10 * time.Millisecond
	ms          = time.Millisecond
	overhead    = 28
	largeBudget = 8 << 20 // bytes a second
	// nearWrap starts the numbers of datagrams and of fragments just before both wrap.
	nearWrap = 1<<fragmentSeqBits - 10
)

// allDeliveries has a channel for each delivery, whose number is that delivery.
var allDeliveries = []Channel{
	{Delivery: plan.Ordered, MaxIn: 1 << 20},
	{Delivery: plan.Unordered, MaxIn: 1 << 20},
	{Delivery: plan.Unreliable, MaxIn: 1 << 20},
	{Delivery: plan.Sequenced, MaxIn: 1 << 20},
}

// conditions are the faults of one direction of a network.
type conditions struct {
	delay, jitter    time.Duration // one way; jitter adds up to that much, and so reorders
	loss, duplicates float64
}

var (
	clean = conditions{delay: 50 * ms}
	awful = conditions{delay: 30 * ms, jitter: 60 * ms, loss: 0.3, duplicates: 0.3}
)

// packet is a datagram in transit.
type packet struct {
	due  time.Duration
	data []byte
}

// simulatedConn is one direction of a network on virtual time.
type simulatedConn struct {
	conditions
	net     *network
	info    transport.Info
	packets []packet
}

func (w *simulatedConn) Send(data []byte) error {
	if len(data) > w.info.MaxPayload {
		require.Failf(w.net.t, "datagram too large", "%d bytes", len(data))
	}
	random := w.net.random
	if random.Float64() < w.loss {
		return nil
	}
	copies := 1
	if random.Float64() < w.duplicates {
		copies = 2
	}
	for range copies {
		due := w.net.now + w.delay + time.Duration(random.Float64()*float64(w.jitter))
		w.packets = append(w.packets, packet{due, slices.Clone(data)})
	}
	return nil
}

func (w *simulatedConn) Receive() ([]byte, error) {
	i := slices.IndexFunc(w.packets, func(p packet) bool { return p.due <= w.net.now })
	if i < 0 {
		return nil, nil
	}
	data := w.packets[i].data
	w.packets = slices.Delete(w.packets, i, i+1)
	return data, nil
}

func (w *simulatedConn) Info() transport.Info { return w.info }
func (w *simulatedConn) Close(string) error   { return nil }

// endpoint is a link and what drives it.
type endpoint struct {
	*Link
	out            *simulatedConn
	interval       time.Duration
	budget         int
	stateDatagrams int // datagrams that it would fill with state in each flush

	got            [][][]byte // messages, by channel
	accepted       map[int64]bool
	statesReceived int // accepted datagrams that held state
}

// network is two endpoints, a and b, and their virtual time.
type network struct {
	t      testing.TB
	now    time.Duration
	random *rand.Rand
	a, b   *endpoint
}

func newNetwork(t testing.TB, f conditions, channels ...Channel) *network {
	if channels == nil {
		channels = allDeliveries
	}
	n := &network{t: t, random: rand.New(rand.NewPCG(1, 2))}
	for _, s := range []**endpoint{&n.a, &n.b} {
		*s = &endpoint{
			Link: New(channels, nearWrap), interval: tick, budget: largeBudget,
			out: &simulatedConn{conditions: f, net: n, info: transport.Info{MaxPayload: 1172, Overhead: overhead}},
			got: make([][][]byte, len(channels)), accepted: map[int64]bool{},
		}
	}
	return n
}

func (n *network) set(f conditions) { n.a.out.conditions, n.b.out.conditions = f, f }

func (n *network) run(d time.Duration) {
	for range d / tick {
		n.now += tick
		n.a.update(n.b.out)
		n.b.update(n.a.out)
	}
}

// runUntilDelivered runs until every reliable message from a has been acknowledged.
func (n *network) runUntilDelivered(limit time.Duration) {
	n.t.Helper()
	for end := n.now + limit; n.a.Undelivered() > 0 && n.now < end; {
		n.run(tick)
	}
	require.Zero(n.t, n.a.Undelivered())
}

func (n *network) send(channel plan.Delivery, message []byte) (mark int64) {
	mark, err := n.a.Send(int(channel), message)
	if err != nil {
		require.NoError(n.t, err)
	}
	return mark
}

func (n *network) randomBytes(size int) []byte {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(n.random.Uint32())
	}
	return data
}

func (s *endpoint) update(in *simulatedConn) {
	now := in.net.now
	for data, _ := in.Receive(); data != nil; data, _ = in.Receive() {
		if err := s.receive(data, now); err != nil && !errors.Is(err, ErrStale) {
			require.NoError(in.net.t, err)
		}
	}
	if now%s.interval == 0 {
		s.flush(now)
	}
}

// flush writes state as a 1 bit, a length, and as many bits as fill the datagram.
func (s *endpoint) flush(now time.Duration) {
	s.BeginFlush(s.out, now, s.interval, s.budget)
	for range s.stateDatagrams {
		w := s.OpenDatagram()
		if w == nil {
			break
		}
		w.Bool(true)
		w.Write(uint64(s.FreeBits()-16), 16)
		for s.FreeBits() > 0 {
			w.Write(0, min(s.FreeBits(), 32))
		}
		s.SendDatagram()
	}
	s.EndFlush()
}

func (s *endpoint) receive(data []byte, now time.Duration) error {
	r, err := s.Read(data, overhead, now)
	if err != nil {
		return err
	}
	if r.Bool() {
		r.Skip(uint(r.Read(16)))
		s.statesReceived++
	}
	if _, err := s.ReadMessages(); err != nil {
		return err
	}
	s.accepted[s.seq] = true
	return s.Accept(now, func(channel int, message []byte) { s.got[channel] = append(s.got[channel], message) })
}
