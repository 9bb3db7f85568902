//go:build !js

package webconn

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/oyako-net/oyako/replication/internal/origin"
	"github.com/oyako-net/oyako/replication/transport"
)

const (
	defaultBacklog = 128
	stoppedReason  = "the server has stopped"
)

// Listener is the [transport.Listener] behind an HTTP handler. It caps the
// connections that wait for Accept, and ends all of them when it closes.
type Listener struct {
	Origins origin.Policy // for the handler to check before it calls Admit
	Timeout time.Duration

	mu      sync.Mutex
	free    int // the backlog's size, less the waiting connections and the upgrades under way
	waiting []*Conn
	alive   context.Context // done once the listener is closed
	end     context.CancelFunc
	running sync.WaitGroup // upgrades under way and open connections
}

// NewListener checks the options that both transports have, and fills in their defaults.
func NewListener(origins []string, backlog int, timeout time.Duration) (*Listener, error) {
	policy, err := origin.NewPolicy(origins)
	if err != nil {
		return nil, err
	}
	if backlog < 0 {
		return nil, fmt.Errorf("backlog is %d: give at least 1, or 0 for the default", backlog)
	}
	timeout, err = CheckTimeout(timeout)
	if err != nil {
		return nil, err
	}
	alive, end := context.WithCancel(context.Background())
	return &Listener{Origins: policy, Timeout: timeout, free: cmp.Or(backlog, defaultBacklog), alive: alive, end: end}, nil
}

// Admit calls upgrade if the backlog has room, and answers 503
// if not. An upgrade that fails answers the request itself.
func (l *Listener) Admit(w http.ResponseWriter, upgrade func() (BlockingConn, error)) {
	if !l.reserve() {
		http.Error(w, "the game is not accepting connections now; try again later", http.StatusServiceUnavailable)
		return
	}
	inner, err := upgrade()

	l.mu.Lock()
	defer l.mu.Unlock()
	if err != nil {
		l.free++
		l.running.Done()
		return
	}
	conn := NewConn(inner)
	l.waiting = append(l.waiting, conn)
	go l.watch(conn)
}

func (l *Listener) reserve() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.alive.Err() != nil || l.free == 0 {
		return false
	}
	l.free--
	l.running.Add(1)
	return true
}

// watch waits for a connection to end, and closes it if the listener closes first.
func (l *Listener) watch(conn *Conn) {
	defer l.running.Done()
	stop := context.AfterFunc(l.alive, func() { _ = conn.Close(stoppedReason) })
	defer stop()
	conn.running.Wait()
}

// Accept implements [transport.Listener].
func (l *Listener) Accept() (transport.Conn, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.alive.Err() != nil {
		return nil, transport.ErrClosed
	}
	if len(l.waiting) == 0 {
		return nil, nil
	}
	conn := l.waiting[0]
	l.waiting = slices.Delete(l.waiting, 0, 1)
	l.free++
	return conn, nil
}

// Close says goodbye on every connection and waits for them to end, which takes at most [Linger].
func (l *Listener) Close() error {
	l.mu.Lock()
	l.end()
	l.waiting = nil
	l.mu.Unlock()
	l.running.Wait()
	return nil
}
