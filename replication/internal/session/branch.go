package session

import (
	"sync"

	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/transport"
)

// Branch is the [transport.Listener] through which one server gets its clients from a router. It is safe from any goroutine.
type Branch struct {
	router *Router

	mu      sync.Mutex
	waiting []*routedConn             // for Accept
	open    map[*routedConn]struct{}  // nil once the branch is closed
	secrets map[uint32]control.Secret // of the server's sessions, by peer id
}

// NewBranch returns a branch for a server, whose joins and leaves the caller reports with AddSession and RemoveSession.
func (r *Router) NewBranch() *Branch {
	return &Branch{router: r, open: map[*routedConn]struct{}{}, secrets: map[uint32]control.Secret{}}
}

// AddSession makes the router send here a client that resumes with a secret.
func (b *Branch) AddSession(peer uint32, secret control.Secret) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.open != nil {
		b.secrets[peer] = secret
		b.router.sessions.Store(secret, b)
	}
}

// RemoveSession undoes AddSession.
func (b *Branch) RemoveSession(peer uint32) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.router.sessions.Delete(b.secrets[peer])
	delete(b.secrets, peer)
}

func (b *Branch) enqueue(c *PendingConn) (refusal string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.open == nil:
		return ReasonShutDown
	case len(b.waiting) >= maxPending:
		return ReasonBusy
	}
	conn := &routedConn{Conn: c.Conn, branch: b, datagrams: c.datagrams}
	b.waiting = append(b.waiting, conn)
	b.open[conn] = struct{}{}
	return ""
}

// Accept implements [transport.Listener].
func (b *Branch) Accept() (transport.Conn, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.open == nil {
		return nil, transport.ErrClosed
	}
	if len(b.waiting) == 0 {
		return nil, nil
	}
	conn := b.waiting[0]
	b.waiting[0] = nil
	b.waiting = b.waiting[1:]
	return conn, nil
}

// Close implements [transport.Listener]. It does not touch the server, which may be past use.
func (b *Branch) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for conn := range b.open {
		_ = conn.Conn.Close(ReasonShutDown)
	}
	for _, secret := range b.secrets {
		b.router.sessions.Delete(secret)
	}
	b.waiting, b.open, b.secrets = nil, nil, nil
	return nil
}

// routedConn is a connection that first repeats the datagrams that the router has read from it.
type routedConn struct {
	transport.Conn
	branch    *Branch
	datagrams [][]byte
}

func (c *routedConn) Receive() ([]byte, error) {
	if len(c.datagrams) == 0 {
		return c.Conn.Receive()
	}
	data := c.datagrams[0]
	c.datagrams[0] = nil
	c.datagrams = c.datagrams[1:]
	return data, nil
}

func (c *routedConn) Close(reason string) error {
	c.branch.mu.Lock()
	delete(c.branch.open, c)
	c.branch.mu.Unlock()
	return c.Conn.Close(reason)
}
