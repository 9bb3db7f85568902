package netsim

import (
	"slices"
	"time"

	"github.com/oyako-net/oyako/replication/transport"
)

// maxQueued bounds the datagrams that one path holds, in flight or waiting to be read.
const maxQueued = 4096

// path carries datagrams one way. Its times count from its owner's start, and its owner locks it.
type path struct {
	impairments
	queue        []queuedDatagram // those from head on are live, in order of arrival
	head         int
	freeBuffers  [][]byte
	lastReceived []byte // what receive last returned; its buffer is reused after the next call

	outageUntil time.Duration // the end of an outage
	err         error         // what the receiver is told from endsAt on; nil until an end is scheduled
	endsAt      time.Duration
}

// queuedDatagram is a datagram on a path, and the time at which it arrives.
type queuedDatagram struct {
	due      time.Duration
	datagram []byte // never nil
}

func (p *path) send(now time.Duration, datagram []byte, overhead int) {
	if now < p.outageUntil {
		return
	}
	departure, ok := p.depart(now, len(datagram)+overhead)
	if !ok || p.lose() {
		return
	}
	p.enqueue(departure+p.delay(), datagram)
	if p.chance(p.Duplicate) {
		p.enqueue(departure+p.delay(), datagram)
	}
}

func (p *path) enqueue(due time.Duration, datagram []byte) {
	live := len(p.queue) - p.head
	if live == maxQueued {
		return
	}
	if p.head > live {
		p.queue = slices.Delete(p.queue, 0, p.head)
		p.head = 0
	}
	// Datagrams mostly keep their order, so the place is near the end.
	i := len(p.queue)
	for i > p.head && p.queue[i-1].due > due {
		i--
	}
	p.queue = slices.Insert(p.queue, i, queuedDatagram{due, append(p.takeBuffer(), datagram...)})
}

// takeBuffer returns an empty buffer. A new one has full size, so that it need not grow when it is reused.
func (p *path) takeBuffer() []byte {
	last := len(p.freeBuffers) - 1
	if last < 0 {
		return make([]byte, 0, transport.DefaultMTU)
	}
	b := p.freeBuffers[last]
	p.freeBuffers = p.freeBuffers[:last]
	return b[:0]
}

// receive is [transport.Conn.Receive]. A datagram due after the path's end never arrives.
func (p *path) receive(now time.Duration) ([]byte, error) {
	if p.lastReceived != nil {
		p.freeBuffers = append(p.freeBuffers, p.lastReceived)
		p.lastReceived = nil
	}
	err := p.ended(now)
	if err != nil {
		now = p.endsAt
	}
	if p.head == len(p.queue) || p.queue[p.head].due > now {
		return nil, err
	}
	p.lastReceived = p.queue[p.head].datagram
	p.head++
	return p.lastReceived, nil
}

// startOutage drops what is sent or would arrive between now and until, and postpones an end that is due in that time.
func (p *path) startOutage(now, until time.Duration) {
	p.outageUntil = max(p.outageUntil, until)
	live := slices.DeleteFunc(p.queue[p.head:], func(f queuedDatagram) bool { return f.due > now && f.due < until })
	p.queue = p.queue[:p.head+len(live)]
	if p.err != nil && p.endsAt > now {
		p.endsAt = max(p.endsAt, until)
	}
}

// end tells the receiver err from the given time on, unless the path ends sooner.
func (p *path) end(at time.Duration, err error) {
	if p.err == nil || at < p.endsAt {
		p.endsAt, p.err = at, err
	}
}

// sendEnd lets err travel like a datagram that is never lost.
func (p *path) sendEnd(now time.Duration, err error) {
	p.end(max(now, p.busyUntil, p.outageUntil)+p.RTT/2, err)
}

func (p *path) ended(now time.Duration) error {
	if now < p.endsAt {
		return nil
	}
	return p.err
}
