package replication

import (
	"sync"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/routing"
	"github.com/oyako-net/oyako/replication/transport"
)

// branch implements routing.Branch.
type branch struct {
	router *router

	mu      sync.Mutex
	waiting []*routed
	open    map[*routed]struct{} // nil once the branch is closed
	secrets map[control.Secret]struct{}
}

func (r *router) Branch(server plan.HasPrivate[*plan.Instance]) routing.Branch {
	s := plan.Unwrap(server).Driver.(serverDriver).server
	b := &branch{router: r, open: map[*routed]struct{}{}, secrets: map[control.Secret]struct{}{}}
	s.OnJoin(func(p *Peer) {
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.open != nil {
			b.secrets[p.ticket.Secret] = struct{}{}
			r.sessions.Store(p.ticket.Secret, b)
		}
	})
	s.OnLeave(func(p *Peer, _ error) {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.secrets, p.ticket.Secret)
		r.sessions.Delete(p.ticket.Secret)
	})
	return b
}

func (b *branch) take(c *caller) (refusal string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.open == nil:
		return shutDown
	case len(b.waiting) >= maxCallers:
		return busy
	}
	conn := &routed{Conn: c.conn, branch: b, heard: c.heard}
	b.waiting, b.open[conn] = append(b.waiting, conn), struct{}{}
	return ""
}

func (b *branch) Accept() (transport.Conn, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.open == nil {
		return nil, transport.ErrClosed
	}
	if len(b.waiting) == 0 {
		return nil, nil
	}
	conn := b.waiting[0]
	b.waiting[0], b.waiting = nil, b.waiting[1:]
	return conn, nil
}

func (b *branch) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for conn := range b.open {
		_ = conn.Conn.Close(shutDown)
	}
	for secret := range b.secrets {
		b.router.sessions.Delete(secret)
	}
	b.waiting, b.open, b.secrets = nil, nil, nil
	return nil
}

// routed is a connection that first repeats what the router has heard on it.
type routed struct {
	transport.Conn
	branch *branch
	heard  [][]byte
}

func (c *routed) Receive() ([]byte, error) {
	if len(c.heard) == 0 {
		return c.Conn.Receive()
	}
	data := c.heard[0]
	c.heard[0], c.heard = nil, c.heard[1:]
	return data, nil
}

func (c *routed) Close(reason string) error {
	c.branch.mu.Lock()
	delete(c.branch.open, c)
	c.branch.mu.Unlock()
	return c.Conn.Close(reason)
}
