package session

import (
	"errors"
	"slices"
	"sync"

	"github.com/oyako-net/oyako/replication/transport"
)

// Backlog is a [transport.Listener] for connections that a router or a gateway has opened. It is safe from any goroutine.
type Backlog struct {
	limit int // of waiting

	mu      sync.Mutex
	waiting []*backlogConn            // for Accept
	open    map[*backlogConn]struct{} // those that the server has yet to close; nil once the backlog is closed
}

// NewBacklog returns a backlog in which up to limit connections may wait.
func NewBacklog(limit int) *Backlog { return &Backlog{limit: limit, open: map[*backlogConn]struct{}{}} }

// Add queues a connection, with the datagrams that have already been read from it. Its error is for the client to see.
func (b *Backlog) Add(conn transport.Conn, datagrams [][]byte) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.open == nil:
		return errors.New(ReasonShutDown)
	case len(b.waiting) >= b.limit:
		return errors.New(ReasonBusy)
	}
	c := &backlogConn{Conn: conn, backlog: b, datagrams: datagrams}
	b.waiting = append(b.waiting, c)
	b.open[c] = struct{}{}
	return nil
}

// Accept implements [transport.Listener].
func (b *Backlog) Accept() (transport.Conn, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.open == nil {
		return nil, transport.ErrClosed
	}
	if len(b.waiting) == 0 {
		return nil, nil
	}
	conn := b.waiting[0]
	b.waiting = slices.Delete(b.waiting, 0, 1)
	return conn, nil
}

// Close implements [transport.Listener].
func (b *Backlog) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for conn := range b.open {
		_ = conn.Conn.Close(ReasonShutDown)
	}
	b.waiting, b.open = nil, nil
	return nil
}

// backlogConn first repeats the datagrams that were read before Add, and leaves its backlog when it is closed.
type backlogConn struct {
	transport.Conn
	backlog   *Backlog
	datagrams [][]byte
}

func (c *backlogConn) Receive() ([]byte, error) {
	if len(c.datagrams) == 0 {
		return c.Conn.Receive()
	}
	data := c.datagrams[0]
	c.datagrams = slices.Delete(c.datagrams, 0, 1)
	return data, nil
}

func (c *backlogConn) Close(reason string) error {
	c.backlog.mu.Lock()
	delete(c.backlog.open, c)
	c.backlog.mu.Unlock()
	return c.Conn.Close(reason)
}
