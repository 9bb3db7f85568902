package replication

import (
	"fmt"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// removeLeftPeers removes the peers whose sessions have ended, calls OnLeave for each, and releases their entities.
func (s *Server) removeLeftPeers() {
	for {
		i := slices.IndexFunc(s.peers, func(p *Peer) bool { return p.client.LeaveErr != nil })
		if i < 0 {
			return
		}
		p := s.peers[i]
		s.peers = slices.Delete(s.peers, i, i+1)
		s.world.RemoveClient(&p.client)
		if n := p.undelivered(); n > 0 {
			p.client.LeaveErr = fmt.Errorf("%w (%w: %d)", p.client.LeaveErr, ErrUndelivered, n)
		}
		s.opts.Log.Info("a player has left", "peer", p.client.ID, "why", p.client.LeaveErr)
		for _, f := range s.onLeave {
			s.calls.Add(func() { f(p, p.client.LeaveErr) })
		}
		s.calls.Add(func() { s.releaseEntities(func(owner uint32) bool { return owner == p.client.ID }) })
		s.calls.Run()
	}
}

// releaseOrphans releases the entities whose owner is not in the game.
// In playback they stay, since their owners are the recorded game's players.
func (s *Server) releaseOrphans() {
	if s.world.HasOrphans && s.world.Playback == nil {
		s.releaseEntities(func(owner uint32) bool { return owner != 0 && s.world.Client(owner) == nil })
	}
	s.world.HasOrphans = false
}

// releaseEntities despawns the entities whose owner has gone. One whose kind
// outlives its owner, or whose owner has never been a player, becomes nobody's instead.
func (s *Server) releaseEntities(gone func(owner uint32) bool) {
	s.world.Adopt()
	s.world.Each(func(e *donburi.Entry, m *plan.Meta) {
		switch {
		case !gone(m.Owner):
		case m.Kind.OutlivesOwner, m.Owner > s.world.LastPeerID:
			m.Owner = 0
		default:
			s.world.Despawn(e)
		}
	})
}
