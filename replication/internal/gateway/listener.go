package gateway

import (
	"errors"
	"slices"
	"sync"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/transport"
)

const shutdownReason = "the server has shut down"

// Listener is a gateway to the one server that listens to it. It is a [transport.Listener].
type Listener struct {
	*Gateway

	mu      sync.Mutex
	waiting []transport.Conn        // for Accept
	open    map[transport.Conn]bool // those that the server has yet to close
	closed  bool
}

// NewListener returns a listener for a server of the game. It opens no socket. The options may be nil.
func NewListener(game *ecs.Game, opts *Options) (*Listener, error) {
	l := &Listener{open: map[transport.Conn]bool{}}
	var err error
	l.Gateway, err = NewGateway(func(_ string, conn transport.Conn) (*ecs.Game, error) { return game, l.enqueue(conn) }, opts)
	if err == nil {
		_, err = l.schemaOf(game)
	}
	if err != nil {
		return nil, err
	}
	return l, nil
}

func (l *Listener) enqueue(conn transport.Conn) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.closed:
		return errors.New(shutdownReason)
	case len(l.waiting) >= l.opts.MaxClients:
		return errors.New("the server is busy; try again")
	}
	l.waiting = append(l.waiting, conn)
	l.open[conn] = true
	return nil
}

// Accept implements [transport.Listener].
func (l *Listener) Accept() (transport.Conn, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.closed:
		return nil, transport.ErrClosed
	case len(l.waiting) == 0:
		return nil, nil
	}
	conn := l.waiting[0]
	l.waiting = slices.Delete(l.waiting, 0, 1)
	return acceptedConn{conn, l}, nil
}

// Close implements [transport.Listener]. Each client hears of it within a tick.
func (l *Listener) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for conn := range l.open {
		_ = conn.Close(shutdownReason)
	}
	l.waiting, l.open, l.closed = nil, nil, true
	return nil
}

// acceptedConn takes itself off its listener's open connections when the server closes it.
type acceptedConn struct {
	transport.Conn
	listener *Listener
}

func (a acceptedConn) Close(reason string) error {
	a.listener.mu.Lock()
	defer a.listener.mu.Unlock()
	delete(a.listener.open, a.Conn)
	return a.Conn.Close(reason)
}
