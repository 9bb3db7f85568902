package lobby

import (
	"maps"
	"sync"
	"time"
)

// reservations counts a room's places for players, or for spectators. A ticket reserves a place until
// it is used or expires. Only the room's own node gives places out. It is safe from any goroutine.
type reservations struct {
	mu       sync.Mutex
	capacity int
	admitted int                    // places whose ticket has been used
	pending  map[string]reservation // by the id of an unused ticket
	closed   bool                   // no more places are given out
}

// reservation is the place of an unused ticket.
type reservation struct {
	name    string
	expires time.Time
}

// count returns how many places are occupied or reserved.
func (r *reservations) count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.countLocked()
}

func (r *reservations) countLocked() int {
	maps.DeleteFunc(r.pending, func(_ string, p reservation) bool { return !time.Now().Before(p.expires) })
	return r.admitted + len(r.pending)
}

func (r *reservations) reserve(ticket *claims, name string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.closed:
		return ErrNoRoom
	case r.countLocked() >= r.capacity:
		return ErrFull
	}
	r.pending[ticket.ID] = reservation{name, ticket.ExpiresAt.Time}
	return nil
}

// check returns the name that a verified ticket was issued to. With redeem, it uses the ticket up, and the place stays occupied until release.
func (r *reservations) check(ticket *claims, redeem bool) (name string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	p, ok := r.pending[ticket.ID]
	switch {
	case !time.Now().Before(ticket.ExpiresAt.Time):
		return "", ErrExpired
	case !ok:
		return "", ErrReused
	case redeem:
		delete(r.pending, ticket.ID)
		r.admitted++
	}
	return p.name, nil
}

func (r *reservations) release() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.admitted--
}

func (r *reservations) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
}

func (r *reservations) closeIfEmpty() (closed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = r.closed || r.countLocked() == 0
	return r.closed
}
