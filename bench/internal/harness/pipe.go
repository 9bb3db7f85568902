package harness

import (
	"math/rand/v2"

	"github.com/oyako-net/oyako/replication/transport"
)

// payloadSize is what encrypted UDP leaves of a datagram.
const payloadSize = transport.DefaultMTU - 24

// pipe carries datagrams one way, with a delay in whole ticks. It reuses its buffers, so a steady tick costs no allocation
// and only one copy of each datagram.
type pipe struct {
	now    *int64 // the current tick
	delay  int64  // ticks
	loss   float64
	random *rand.Rand

	queue  []queuedDatagram // those from head on are unread
	head   int
	spare  [][]byte         // buffers to reuse
	lostAt [pastTicks]int64 // the recent ticks at which a datagram was lost, each modulo pastTicks
}

// queuedDatagram is a datagram that can be read from tick due on.
type queuedDatagram struct {
	due  int64
	data []byte
}

func newPipe(now *int64, delay int, random *rand.Rand) *pipe {
	const ready = 32 // datagrams
	l := &pipe{now: now, delay: int64(delay), random: random, queue: make([]queuedDatagram, 0, ready)}
	for range ready {
		l.spare = append(l.spare, make([]byte, 0, payloadSize))
	}
	return l
}

func (l *pipe) put(datagram []byte) {
	if l.loss > 0 && l.random.Float64() < l.loss {
		l.lostAt[*l.now%pastTicks] = *l.now
		return
	}
	l.putAt(*l.now+l.delay, datagram)
}

func (l *pipe) putAt(due int64, datagram []byte) {
	var buffer []byte
	if last := len(l.spare) - 1; last >= 0 {
		buffer = l.spare[last]
		l.spare = l.spare[:last]
	}
	l.queue = append(l.queue, queuedDatagram{due, append(buffer[:0], datagram...)})
}

// take returns the next datagram that is due. If there is none, it recycles those that were read and returns nil.
func (l *pipe) take() []byte {
	if l.head < len(l.queue) && l.queue[l.head].due <= *l.now {
		l.head++
		return l.queue[l.head-1].data
	}
	for _, read := range l.queue[:l.head] {
		l.spare = append(l.spare, read.data)
	}
	l.queue = l.queue[:copy(l.queue, l.queue[l.head:])]
	l.head = 0
	return nil
}

// endpoint is one side's [transport.Conn] over a pair of pipes.
type endpoint struct {
	in, out *pipe
	closed  *error // shared by both ends
}

func (e endpoint) Send(datagram []byte) error {
	if len(datagram) > payloadSize {
		return transport.ErrTooLarge
	}
	e.out.put(datagram)
	return *e.closed
}

func (e endpoint) Receive() ([]byte, error) {
	if data := e.in.take(); data != nil {
		return data, nil
	}
	return nil, *e.closed
}

func (endpoint) Info() transport.Info {
	return transport.Info{Transport: "bench", Remote: "local", MaxPayload: payloadSize}
}

func (e endpoint) Close(reason string) error {
	if *e.closed == nil {
		*e.closed = &transport.GoodbyeError{Reason: reason}
	}
	return nil
}
