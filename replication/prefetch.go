package replication

import (
	"github.com/oyako-net/oyako/internal/prefetch"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
)

// With many peers, each one's state has left the cache by its next turn. So a loop over the peers loads the state of
// those ahead, one pointer further at each step: what it follows for one peer, the step before has loaded.

const (
	// manyPeers is from how many peers on that pays.
	manyPeers = 128
	// prefetchDistance is how many peers ahead the first pointer is followed.
	prefetchDistance = 4
)

// peersAhead returns the peers after peer i whose state is worth loading now, or nil.
func (s *Server) peersAhead(i int) *[prefetchDistance]*Peer {
	if len(s.peers) < manyPeers || i+prefetchDistance >= len(s.peers) {
		return nil
	}
	return (*[prefetchDistance]*Peer)(s.peers[i+1:])
}

// prefetchReceive loads what [Peer.receive] needs for the peers after peer i.
func (s *Server) prefetchReceive(i int) {
	if ahead := s.peersAhead(i); ahead != nil {
		prefetch.Value(ahead[3])
		prefetch.Value(ahead[2].client.Link)
		ahead[1].client.Link.PrefetchLog()
		s.prefetchUplinks(ahead)
	}
}

// prefetchApply loads what it takes to apply the inputs of the peers after peer i.
func (s *Server) prefetchApply(i int) {
	if ahead := s.peersAhead(i); ahead != nil {
		prefetch.Value(&ahead[3].client)
		s.prefetchUplinks(ahead)
	}
}

func (s *Server) prefetchUplinks(ahead *[prefetchDistance]*Peer) {
	prefetch.Value(ahead[2].client.Uplink)
	ahead[1].client.Uplink.PrefetchStreams()
	ahead[0].client.Uplink.PrefetchRows(s.inst.Pass.Tick + 1)
}

// prefetchSend loads what it takes to send a snapshot to a batch of peers. It follows one pointer of all of them at a time.
func (s *Server) prefetchSend(batch []*Peer) {
	if len(s.peers) < peersPerBatch {
		return
	}
	for _, p := range batch {
		prefetch.Value(&p.client)
	}
	for _, p := range batch {
		prefetch.Value(p.client.Sender)
		prefetch.Value(p.client.Link)
		prefetch.Value(p.client.Viewer)
		prefetch.Value(p.client.Outbox)
	}
	for _, p := range batch {
		p.client.Link.PrefetchLog()
		p.client.Viewer.Prefetch()
	}
	for depth := range snapshot.PrefetchDepth {
		for _, p := range batch {
			p.client.Sender.Prefetch(depth)
		}
	}
}
