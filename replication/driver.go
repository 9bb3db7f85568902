package replication

import (
	"github.com/oyako-net/oyako/replication/internal/clientworld"
	"github.com/oyako-net/oyako/replication/internal/link"
	"github.com/oyako-net/oyako/replication/internal/probe"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/serverworld"
)

// serverDriver is the server as its systems need it.
type serverDriver struct {
	*serverworld.World
	server *Server
}

func (serverDriver) MarkAccessed(*plan.Meta)                                         {}
func (serverDriver) Interact(*plan.Meta)                                      {}
func (serverDriver) Confirmed(*plan.Meta, *plan.ComponentSpec, *schema.Value) {}

func (d serverDriver) Serves(peer uint32) bool {
	p := d.server.byID[peer]
	return p != nil && !p.paused && p.advanced == d.Store.Now()
}

func (d serverDriver) Sees(peer, id uint32) bool {
	p := d.server.byID[peer]
	return p != nil && p.sender.Status(id).Visible
}

func (d serverDriver) EnterShared() {
	for _, p := range d.server.peers {
		p.inbox.DetectOverrules()
	}
}

func (d serverDriver) LeaveShared() {
	for _, p := range d.server.peers {
		p.inbox.UndoSharedWrites()
	}
}

func (d serverDriver) Sessions(all []probe.Peer) []probe.Peer {
	for _, p := range d.server.peers {
		all = append(all, probe.Peer{ID: p.id, Link: p.link, Sender: p.sender, Inbox: p.inbox})
	}
	return all
}

// clientDriver is the client as its systems need it.
type clientDriver struct {
	*clientworld.World
	client *Client
}

func (d clientDriver) Session() (*link.Link, *clientworld.World) { return d.client.link, d.World }
