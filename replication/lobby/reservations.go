package lobby

import (
	"maps"
	"slices"
	"sync"
	"time"
)

// reservations counts a room's places for players, or for spectators. A ticket reserves a place until it is used or expires.
// The tickets and the session of one key share a place. Only the room's own node gives places out. It is safe from any goroutine.
type reservations struct {
	mu       sync.Mutex
	capacity int
	keyless  int                    // places occupied without a key
	keyed    map[string]int         // the other occupied places, each with its number of used tickets: 1, or 2 during a takeover
	pending  map[string]reservation // by the id of an unused ticket; at most one for each key
	closed   bool                   // no more places are given out
}

// reservation is the place of an unused ticket. Its name and key stay on the node: the token has only the id that leads to them.
type reservation struct {
	name, key string
	expires   time.Time
}

// count returns how many places are occupied or reserved.
func (r *reservations) count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.countLocked()
}

func (r *reservations) countLocked() int {
	maps.DeleteFunc(r.pending, func(_ string, p reservation) bool { return !time.Now().Before(p.expires) })
	n := r.keyless + len(r.keyed)
	for _, p := range r.pending {
		if r.keyed[p.key] == 0 {
			n++
		}
	}
	return n
}

// keys returns the keys that occupy or have reserved a place.
func (r *reservations) keys() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	keys := slices.Collect(maps.Keys(r.keyed))
	for _, p := range r.pending {
		if p.key != "" && r.keyed[p.key] == 0 && time.Now().Before(p.expires) {
			keys = append(keys, p.key)
		}
	}
	return keys
}

// reserve holds a place for the ticket that answers q. If q's key has a place, it is that one, and the key's unused ticket becomes void.
func (r *reservations) reserve(ticket *claims, q question) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return ErrNoRoom
	}
	key, isFull := string(q.Key), r.countLocked() >= r.capacity
	hasPlace := r.keyed[key] > 0
	for id, p := range r.pending {
		if key != "" && p.key == key {
			delete(r.pending, id)
			hasPlace = true
		}
	}
	switch {
	case !hasPlace && q.Verb == verbReturn:
		return ErrNoRoom
	case !hasPlace && isFull:
		return ErrFull
	}
	r.pending[ticket.ID] = reservation{q.Name, key, ticket.ExpiresAt.Time}
	return nil
}

// cancel makes a key's unused ticket void, if it has one.
func (r *reservations) cancel(key string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.pending, func(_ string, p reservation) bool { return key != "" && p.key == key })
}

// check returns the reservation of a verified ticket. With redeem, it uses the ticket up, and the place stays occupied until release.
func (r *reservations) check(ticket *claims, redeem bool) (reservation, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	p, ok := r.pending[ticket.ID]
	switch {
	case !time.Now().Before(ticket.ExpiresAt.Time):
		return reservation{}, ErrExpired
	case !ok:
		return reservation{}, ErrReused
	case !redeem:
		return p, nil
	}
	delete(r.pending, ticket.ID)
	if p.key == "" {
		r.keyless++
	} else {
		r.keyed[p.key]++
	}
	return p, nil
}

// unshare moves a ticket that has just been redeemed to a place of its own, if it shares its key's with a session.
// It returns the key to release the place by.
func (r *reservations) unshare(key string) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.keyed[key] < 2:
		return key, nil
	case r.countLocked() >= r.capacity:
		return key, ErrFull
	}
	r.keyed[key]--
	r.keyless++
	return "", nil
}

// release undoes the redeeming of one ticket with a key, which may be empty.
func (r *reservations) release(key string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case key == "":
		r.keyless--
	case r.keyed[key] > 1:
		r.keyed[key]--
	default:
		delete(r.keyed, key)
	}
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
