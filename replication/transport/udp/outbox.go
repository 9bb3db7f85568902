package udp

import "sync"

// A sender has datagrams for the socket.
type sender interface {
	// transmit writes the next datagram over p, reusing its buffer. After it has
	// returned false, the sender schedules itself again when it has more.
	transmit(p *packet) bool
}

// An outbox lets a socket's senders take turns, one datagram each, so that a busy
// one cannot hold up the rest.
type outbox struct {
	wake chan struct{} // holds a signal when there may be something to send

	mu      sync.Mutex
	waiting []sender // for the next round; each at most once

	// These belong to the caller of fill.
	round []sender
	turn  int
}

func newOutbox() *outbox { return &outbox{wake: make(chan struct{}, 1)} }

func (o *outbox) schedule(s sender) {
	o.enqueue(s)
	o.signal()
}

func (o *outbox) enqueue(s sender) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.waiting = append(o.waiting, s)
}

func (o *outbox) signal() {
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

// fill writes datagrams over batch and returns how many. Fewer than fit means that none is left.
func (o *outbox) fill(batch []packet) int {
	n := 0
	for n < len(batch) && (o.turn < len(o.round) || o.startRound()) {
		s := o.round[o.turn]
		o.turn++
		if s.transmit(&batch[n]) {
			o.enqueue(s)
			n++
		}
	}
	return n
}

func (o *outbox) startRound() bool {
	clear(o.round)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.round, o.waiting, o.turn = o.waiting, o.round[:0], 0
	return len(o.round) > 0
}
