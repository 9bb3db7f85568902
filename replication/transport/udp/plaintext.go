package udp

import "sync"

// A plaintextSender queues handshake datagrams, which belong to no connection.
// Together they get one connection's share of the socket.
type plaintextSender struct {
	outbox *outbox

	mu        sync.Mutex
	scheduled bool
	datagrams queue
	routes    []route // a ring, in step with datagrams
	oldest    int     // index into routes
}

func newPlaintextSender(o *outbox, capacity int) *plaintextSender {
	return &plaintextSender{outbox: o, routes: make([]route, capacity)}
}

// send queues a copy of datagram, or drops it if the queue is full.
func (s *plaintextSender) send(to route, datagram []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	place := s.datagrams.length
	if place == len(s.routes) || !s.datagrams.push(datagram) {
		return
	}
	s.routes[(s.oldest+place)%len(s.routes)] = to
	if !s.scheduled {
		s.scheduled = true
		s.outbox.schedule(s)
	}
}

func (s *plaintextSender) transmit(p *packet) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	datagram := s.datagrams.pop()
	if datagram == nil {
		s.scheduled = false
		return false
	}
	p.route, p.data = s.routes[s.oldest], append(p.data[:0], datagram...)
	s.oldest = (s.oldest + 1) % len(s.routes)
	return true
}
