// Package routing is the contract by which a lobby has package replication sort clients among many servers.
package routing

import (
	"time"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/transport"
)

// New returns a router. Package replication sets it as it is initialized.
var New func(Route) Router

// Route says where the client with a token belongs, or gives an error whose text the client is shown.
// It runs inside [Router.Update], and must neither block nor call the router.
type Route func(token string) (Branch, error)

// Router lets many servers share listeners. It sends a new client where its token leads,
// and one that resumes to the server that it had. It is safe from any goroutine.
type Router interface {
	// Listen makes the router accept clients from more listeners. They stay the caller's to close.
	Listen(...transport.Listener)
	// Accept takes a connection that did not come from one of them.
	Accept(transport.Conn)
	// Branch returns a listener for a server, on whose goroutine it must be called.
	Branch(server plan.HasPrivate[*plan.Instance]) Branch
	// Update routes the clients that have introduced themselves, and turns away
	// those that have not within 10 s. Of more than 2,048 that wait, the oldest go.
	Update(now time.Time)
	// Close turns away the clients that wait, and all later ones. It leaves the branches open.
	Close()
}

// Branch is the listener through which one server hears from a router. Its Close does not touch the server, which may be past use.
type Branch = transport.Listener
