package replication

import (
	"github.com/oyako-net/oyako/replication/internal/link"
	"github.com/oyako-net/oyako/replication/internal/mirror"
	"github.com/oyako-net/oyako/replication/internal/probe"
)

func (d serverDriver) Sessions(all []probe.Peer) []probe.Peer {
	for _, p := range d.server.peers {
		all = append(all, probe.Peer{ID: p.id, Link: p.link, Sender: p.sender, Inbox: p.inbox})
	}
	return all
}

func (d clientDriver) Session() (*link.Link, *mirror.Mirror) { return d.client.link, d.Mirror }
