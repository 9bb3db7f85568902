package replication

import (
	"fmt"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// dismissLeavers sees off the peers that have gone.
func (s *Server) dismissLeavers() {
	for {
		i := slices.IndexFunc(s.peers, func(p *Peer) bool { return p.client.Left != nil })
		if i < 0 {
			return
		}
		p := s.peers[i]
		s.peers = slices.Delete(s.peers, i, i+1)
		s.world.RemoveClient(&p.client)
		if n := p.unconfirmed(); n > 0 {
			p.client.Left = fmt.Errorf("%w (%w: %d)", p.client.Left, ErrUndelivered, n)
		}
		s.opts.Log.Info("a player has left", "peer", p.client.ID, "why", p.client.Left)
		for _, f := range s.onLeave {
			f(p, p.client.Left)
		}
		s.disown(func(owner uint32) bool { return owner == p.client.ID })
	}
}

// disownStrays deals with the entities that were given to someone who is not in the game. Another's game has its own players.
func (s *Server) disownStrays() {
	if s.world.Orphans && s.world.Playback == nil {
		s.disown(func(owner uint32) bool { return owner != 0 && s.world.Client(owner) == nil })
	}
	s.world.Orphans = false
}

func (s *Server) disown(gone func(owner uint32) bool) {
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
