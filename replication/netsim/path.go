package netsim

import (
	"slices"
	"time"

	"github.com/oyako-net/oyako/replication/transport"
)

// maxFlights bounds the datagrams that one path holds, in flight or waiting to be read.
const maxFlights = 4096

// path carries datagrams one way. Its times count from its owner's start, and its owner locks it.
type path struct {
	faults
	flights []flight // those from head on are live, in order of arrival
	head    int
	spare   [][]byte
	lent    []byte // what receive last returned

	darkUntil time.Duration // the end of an outage
	err       error         // what the receiver is told from endsAt on; nil while no end is in sight
	endsAt    time.Duration
}

type flight struct {
	due      time.Duration
	datagram []byte // never nil
}

func (p *path) send(now time.Duration, datagram []byte, overhead int) {
	if now < p.darkUntil {
		return
	}
	left, ok := p.depart(now, len(datagram)+overhead)
	if !ok || p.lose() {
		return
	}
	p.schedule(left+p.delay(), datagram)
	if p.chance(p.Duplicate) {
		p.schedule(left+p.delay(), datagram)
	}
}

func (p *path) schedule(due time.Duration, datagram []byte) {
	live := len(p.flights) - p.head
	if live == maxFlights {
		return
	}
	if p.head > live {
		p.flights, p.head = slices.Delete(p.flights, 0, p.head), 0
	}
	// Datagrams mostly keep their order, so the place is near the end.
	i := len(p.flights)
	for i > p.head && p.flights[i-1].due > due {
		i--
	}
	p.flights = slices.Insert(p.flights, i, flight{due, append(p.buffer(), datagram...)})
}

// buffer is of full size from the start, so that it need not grow when it is reused.
func (p *path) buffer() []byte {
	last := len(p.spare) - 1
	if last < 0 {
		return make([]byte, 0, transport.DefaultMTU)
	}
	b := p.spare[last]
	p.spare = p.spare[:last]
	return b[:0]
}

// receive is [transport.Conn.Receive]. A datagram due after the path's end never arrives.
func (p *path) receive(now time.Duration) ([]byte, error) {
	if p.lent != nil {
		p.spare, p.lent = append(p.spare, p.lent), nil
	}
	err := p.ended(now)
	if err != nil {
		now = p.endsAt
	}
	if p.head == len(p.flights) || p.flights[p.head].due > now {
		return nil, err
	}
	p.lent = p.flights[p.head].datagram
	p.head++
	return p.lent, nil
}

// darken drops what is sent or would arrive between now and until, and puts off an end due then.
func (p *path) darken(now, until time.Duration) {
	p.darkUntil = max(p.darkUntil, until)
	live := slices.DeleteFunc(p.flights[p.head:], func(f flight) bool { return f.due > now && f.due < until })
	p.flights = p.flights[:p.head+len(live)]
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
	p.end(max(now, p.busyUntil, p.darkUntil)+p.RTT/2, err)
}

func (p *path) ended(now time.Duration) error {
	if now < p.endsAt {
		return nil
	}
	return p.err
}
