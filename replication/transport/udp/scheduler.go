package udp

import (
	"sync"

	"github.com/oyako-net/oyako/replication/internal/netutil"
)

// A sender has datagrams for the socket: a [conn] or a [handshakeSender].
type sender interface {
	// nextPacket writes the next datagram into p, reusing its buffer, and reports whether there was one.
	// Unless it asks for another turn, the sender must schedule itself again when it has more.
	nextPacket(p *packet) (ok, again bool)
}

// A sendScheduler serves a socket's senders round-robin, one datagram each, so that a busy
// one cannot hold up the rest.
type sendScheduler struct {
	wake chan struct{} // holds a signal when there may be something to send

	mu      sync.Mutex
	waiting []sender // for the next round; each at most once

	round []sender // the current round; used only by the caller of fill
	turn  int      // index into round
}

func newSendScheduler() *sendScheduler { return &sendScheduler{wake: make(chan struct{}, 1)} }

func (s *sendScheduler) schedule(next sender) {
	s.enqueue(next)
	netutil.Signal(s.wake)
}

func (s *sendScheduler) enqueue(next sender) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting = append(s.waiting, next)
}

// fill writes datagrams into batch and returns how many. Fewer than len(batch) means that none is left.
func (s *sendScheduler) fill(batch []packet) int {
	n := 0
	for n < len(batch) && (s.turn < len(s.round) || s.startRound()) {
		next := s.round[s.turn]
		s.turn++
		ok, again := next.nextPacket(&batch[n])
		if ok {
			n++
		}
		if again {
			s.enqueue(next)
		}
	}
	return n
}

func (s *sendScheduler) startRound() bool {
	clear(s.round)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.round, s.waiting = s.waiting, s.round[:0]
	s.turn = 0
	return len(s.round) > 0
}

// A handshakeSender queues handshake datagrams, which belong to no connection.
// Together they get one connection's share of the socket.
type handshakeSender struct {
	scheduler *sendScheduler
	capacity  int // in datagrams

	mu        sync.Mutex
	scheduled bool
	datagrams netutil.Queue[route] // tagged with their destinations
}

// send queues a copy of datagram, or drops it if the queue is full.
func (s *handshakeSender) send(to route, datagram []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.datagrams.Len() == s.capacity {
		return
	}
	s.datagrams.Push(to, datagram)
	if !s.scheduled {
		s.scheduled = true
		s.scheduler.schedule(s)
	}
}

func (s *handshakeSender) nextPacket(p *packet) (ok, again bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p.route = s.datagrams.Tag(0)
	p.data = append(p.data[:0], s.datagrams.Pop()...)
	s.scheduled = s.datagrams.Len() > 0
	return true, s.scheduled
}
