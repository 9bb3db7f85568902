package session

import (
	"sync"

	"github.com/oyako-net/oyako/replication/internal/control"
)

// Branch is the listener through which one server gets its clients from a router. It is safe from any goroutine.
type Branch struct {
	*Backlog
	router *Router

	mu      sync.Mutex
	secrets map[uint32]control.Secret // of the server's sessions, by peer id; nil once the branch is closed
}

// NewBranch returns a branch for a server, whose joins and leaves the caller reports with AddSession and RemoveSession.
func (r *Router) NewBranch() *Branch {
	return &Branch{Backlog: NewBacklog(maxPending), router: r, secrets: map[uint32]control.Secret{}}
}

// AddSession makes the router send here a client that resumes with a secret.
func (b *Branch) AddSession(peer uint32, secret control.Secret) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.secrets != nil {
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

// Close also forgets the sessions. It does not touch the server, which may be past use.
func (b *Branch) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, secret := range b.secrets {
		b.router.sessions.Delete(secret)
	}
	b.secrets = nil
	return b.Backlog.Close()
}
