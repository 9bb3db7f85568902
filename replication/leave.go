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
		i := slices.IndexFunc(s.peers, func(p *Peer) bool { return p.left != nil })
		if i < 0 {
			return
		}
		p := s.peers[i]
		s.peers = slices.Delete(s.peers, i, i+1)
		delete(s.byID, p.id)
		p.inbox.Close()
		if n := p.unconfirmed(); n > 0 {
			p.left = fmt.Errorf("%w (%w: %d)", p.left, ErrUndelivered, n)
		}
		s.opts.Log.Info("a player has left", "peer", p.id, "why", p.left)
		for _, f := range s.onLeave {
			f(p, p.left)
		}
		s.disown(func(owner uint32) bool { return owner == p.id })
	}
}

// disownStrays deals with the entities that were given to someone who is not in the game. Another's game has its own players.
func (s *Server) disownStrays() {
	if s.world.Orphans && !bool(*plan.Kept[restaged](s.inst)) {
		s.disown(func(owner uint32) bool { return owner != 0 && s.byID[owner] == nil })
	}
	s.world.Orphans = false
}

func (s *Server) disown(gone func(owner uint32) bool) {
	s.world.Adopt()
	s.world.Each(func(e *donburi.Entry, m *plan.Meta) {
		switch {
		case !gone(m.Owner):
		case m.Kind.OutlivesOwner, m.Owner > s.lastID:
			m.Owner = 0
		default:
			s.world.Despawn(e)
		}
	})
}
