package lobby

import (
	"maps"
	"sync"
	"time"
)

// seats are a room's places for players, or for spectators. Only the room's own node gives them out.
type seats struct {
	mu     sync.Mutex
	size   int
	taken  int
	held   map[string]hold // by the id of an unused ticket
	closed bool
}

type hold struct {
	name  string
	until time.Time
}

func newSeats(size int) *seats { return &seats{size: size, held: map[string]hold{}} }

// used counts the seats that are taken or held. The caller holds mu.
func (s *seats) used() int {
	maps.DeleteFunc(s.held, func(_ string, h hold) bool { return !time.Now().Before(h.until) })
	return s.taken + len(s.held)
}

func (s *seats) count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.used()
}

func (s *seats) hold(ticket *claims, name string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed:
		return ErrNoRoom
	case s.used() >= s.size:
		return ErrFull
	}
	s.held[ticket.ID] = hold{name, ticket.ExpiresAt.Time}
	return nil
}

// honour returns the name on a genuine ticket's seat, and if asked turns the seat from held to taken.
func (s *seats) honour(ticket *claims, take bool) (name string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	h, ok := s.held[ticket.ID]
	switch {
	case !time.Now().Before(ticket.ExpiresAt.Time):
		return "", ErrExpired
	case !ok:
		return "", ErrReused
	case take:
		delete(s.held, ticket.ID)
		s.taken++
	}
	return h.name, nil
}

func (s *seats) vacate() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taken--
}

// close gives out no more seats. Unless forced, it does so only if none is in use.
func (s *seats) close(force bool) (closed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = s.closed || force || s.used() == 0
	return s.closed
}
