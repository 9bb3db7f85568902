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
	*serverworld.Source
	server *Server
}

func (serverDriver) Touch(*plan.Meta)                                {}
func (serverDriver) Interact(*plan.Meta)                             {}
func (serverDriver) Confirmed(*plan.Meta, *plan.Part, *schema.Value) {}

func (d serverDriver) Serves(peer uint32) bool {
	p := d.server.byID[peer]
	return p != nil && !p.paused && p.advanced == d.Store.Now()
}

func (d serverDriver) Sees(peer, id uint32) bool {
	p := d.server.byID[peer]
	return p != nil && p.sender.Standing(id).Sees
}

func (d serverDriver) EnterShared() {
	for _, p := range d.server.peers {
		p.inbox.Watch()
	}
}

func (d serverDriver) LeaveShared() {
	for _, p := range d.server.peers {
		p.inbox.Undo()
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
	*clientworld.Mirror
	client *Client
}

func (d clientDriver) Session() (*link.Link, *clientworld.Mirror) { return d.client.link, d.Mirror }
