// Package probe is what package inspect needs of a server or client, beyond its site.
package probe

import (
	"github.com/oyako-net/oyako/replication/internal/clientworld"
	"github.com/oyako-net/oyako/replication/internal/link"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
	"github.com/oyako-net/oyako/replication/internal/uplink"
)

// Peer is the parts of a server's session with one client.
type Peer struct {
	ID     uint32
	Link   *link.Link
	Sender *snapshot.Sender
	Inbox  *uplink.Receiver
}

// Server is a server's plan.Driver.
type Server interface {
	// Sessions appends the peers, in order of id.
	Sessions([]Peer) []Peer
}

// Client is a client's plan.Driver.
type Client interface {
	Session() (*link.Link, *clientworld.World)
}
