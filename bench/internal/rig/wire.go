package rig

import (
	"math/rand/v2"

	"github.com/oyako-net/oyako/replication/transport"
)

// payloadSize is what encrypted UDP leaves of a datagram.
const payloadSize = transport.DefaultMTU - 24

// lane carries datagrams one way, in whole ticks. Its buffers are reused, so it
// adds no allocation to a steady tick, and no time but that of one copy.
type lane struct {
	now    *int64 // the rig's tick
	delay  int64  // ticks
	loss   float64
	random *rand.Rand

	queue  []parcel // those from head on are unread
	head   int
	spare  [][]byte
	lostAt int64 // the last tick at which a datagram was lost
}

type parcel struct {
	due  int64
	data []byte
}

func newLane(now *int64, delay int, random *rand.Rand) *lane {
	const ready = 32 // datagrams
	l := &lane{now: now, delay: int64(delay), random: random, queue: make([]parcel, 0, ready)}
	for range ready {
		l.spare = append(l.spare, make([]byte, 0, payloadSize))
	}
	return l
}

func (l *lane) put(datagram []byte) {
	if l.loss > 0 && l.random.Float64() < l.loss {
		l.lostAt = *l.now
		return
	}
	l.putAt(*l.now+l.delay, datagram)
}

func (l *lane) putAt(due int64, datagram []byte) {
	var buffer []byte
	if last := len(l.spare) - 1; last >= 0 {
		buffer, l.spare = l.spare[last], l.spare[:last]
	}
	l.queue = append(l.queue, parcel{due, append(buffer[:0], datagram...)})
}

func (l *lane) take() []byte {
	if l.head < len(l.queue) && l.queue[l.head].due <= *l.now {
		l.head++
		return l.queue[l.head-1].data
	}
	for _, read := range l.queue[:l.head] {
		l.spare = append(l.spare, read.data)
	}
	l.queue, l.head = l.queue[:copy(l.queue, l.queue[l.head:])], 0
	return nil
}

// end is one side's connection.
type end struct {
	in, out *lane
	closed  *error // shared by both ends
}

func (e end) Send(datagram []byte) error {
	if len(datagram) > payloadSize {
		return transport.ErrTooLarge
	}
	e.out.put(datagram)
	return *e.closed
}

func (e end) Receive() ([]byte, error) {
	if data := e.in.take(); data != nil {
		return data, nil
	}
	return nil, *e.closed
}

func (end) Info() transport.Info {
	return transport.Info{Transport: "bench", Remote: "local", MaxPayload: payloadSize}
}

func (e end) Close(reason string) error {
	if *e.closed == nil {
		*e.closed = &transport.GoodbyeError{Reason: reason}
	}
	return nil
}
