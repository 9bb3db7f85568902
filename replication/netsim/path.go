package netsim

import (
	"math/rand/v2"
	"time"

	"github.com/oyako-net/oyako/replication/internal/netutil"
	"github.com/oyako-net/oyako/replication/transport"
)

// maxQueued bounds the datagrams that one path holds, in flight or waiting to be read.
// A path with a Queue of its own holds as many more as fit in that.
const maxQueued = 4096

// path carries datagrams one way. Its times count from its owner's start, and its owner locks it.
type path struct {
	impairments
	queue netutil.Queue[time.Duration] // tagged with when they arrive, and in that order

	outageUntil time.Duration // the end of an outage
	err         error         // what the receiver is told from endsAt on; nil until an end is scheduled
	endsAt      time.Duration
}

// newPath takes a random stream of its own from seeds.
func newPath(seeds *rand.PCG, c Conditions, toServer bool) path {
	return path{
		impairments: impairments{Conditions: c, toServer: toServer, random: rand.New(rand.NewPCG(seeds.Uint64(), seeds.Uint64()))},
		queue:       netutil.Queue[time.Duration]{BufferSize: transport.DefaultMTU},
	}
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
	fitInQueue := float64(p.Bandwidth) * p.Queue.Seconds() / headerBytes
	if float64(p.queue.Len()) >= maxQueued+fitInQueue {
		return
	}
	// Datagrams mostly keep their order, so the place is near the end.
	i := p.queue.Len()
	for i > 0 && p.queue.Tag(i-1) > due {
		i--
	}
	p.queue.Insert(i, due, datagram)
}

// receive is [transport.Conn.Receive]. A datagram due after the path's end never arrives.
func (p *path) receive(now time.Duration) ([]byte, error) {
	err := p.ended(now)
	if err != nil {
		now = p.endsAt
	}
	if p.queue.Len() == 0 || p.queue.Tag(0) > now {
		return nil, err
	}
	return p.queue.Pop(), nil
}

// startOutage drops what is sent or would arrive between now and until, and postpones an end that is due in that time.
func (p *path) startOutage(now, until time.Duration) {
	p.outageUntil = max(p.outageUntil, until)
	p.queue.DeleteFunc(func(due time.Duration) bool { return due > now && due < until })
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
	p.end(max(now, p.busyUntil, p.outageUntil)+p.meanDelay(), err)
}

func (p *path) ended(now time.Duration) error {
	if now < p.endsAt {
		return nil
	}
	return p.err
}
