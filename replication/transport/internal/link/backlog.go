//go:build !js

package link

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/oyako-net/oyako/replication/transport"
)

const (
	defaultBacklog = 128
	stopped        = "the server has stopped"
)

// Backlog is the [transport.Listener] behind an HTTP handler. It caps the
// connections that wait for Accept, and keeps track of the rest to close them.
type Backlog struct {
	mu      sync.Mutex
	free    int // places that neither a waiting connection nor an upgrade holds
	waiting []*Conn
	open    map[*Conn]struct{}
	closed  bool
	running sync.WaitGroup
}

// NewBacklog checks a Backlog option, and returns a backlog with that many places.
func NewBacklog(places int) (*Backlog, error) {
	if places < 0 {
		return nil, fmt.Errorf("backlog is %d: give at least 1, or 0 for the default", places)
	}
	return &Backlog{free: cmp.Or(places, defaultBacklog), open: map[*Conn]struct{}{}}, nil
}

// Admit calls upgrade if there is a place for its connection, and answers 503
// if not. An upgrade that fails answers the request itself.
func (b *Backlog) Admit(w http.ResponseWriter, upgrade func() (Wire, error)) {
	if !b.reserve() {
		http.Error(w, "the game is not accepting connections now; try again later", http.StatusServiceUnavailable)
		return
	}
	wire, err := upgrade()

	b.mu.Lock()
	defer b.mu.Unlock()
	if err != nil {
		b.free++
		b.running.Done()
		return
	}
	conn := Open(wire)
	if b.closed {
		_ = conn.Close(stopped)
	} else {
		b.waiting = append(b.waiting, conn)
		b.open[conn] = struct{}{}
	}
	go b.forgetWhenEnded(conn)
}

func (b *Backlog) reserve() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed || b.free == 0 {
		return false
	}
	b.free--
	b.running.Add(1)
	return true
}

func (b *Backlog) forgetWhenEnded(conn *Conn) {
	defer b.running.Done()
	conn.running.Wait()
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.open, conn)
}

// Accept implements [transport.Listener].
func (b *Backlog) Accept() (transport.Conn, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return nil, transport.ErrClosed
	}
	if len(b.waiting) == 0 {
		return nil, nil
	}
	conn := b.waiting[0]
	b.waiting = slices.Delete(b.waiting, 0, 1)
	b.free++
	return conn, nil
}

// Close says goodbye on every connection and waits for them to end, which takes at most [Linger].
func (b *Backlog) Close() {
	b.mu.Lock()
	b.closed, b.waiting = true, nil
	for conn := range b.open {
		_ = conn.Close(stopped)
	}
	b.mu.Unlock()
	b.running.Wait()
}
