package replication

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
)

// ChangeLevel despawns every replicated entity, but for resources and those that
// have one of the components to keep. Each client removes all that it has, hears
// the name in OnLevel, and only then is sent the new world and later messages.
func (s *Server) ChangeLevel(name string, keep ...donburi.IComponentType) {
	s.level = name
	for _, w := range s.inst.Witnesses {
		if w, ok := w.(plan.LevelWitness); ok {
			w.Entered(name)
		}
	}
	s.world.Adopt()
	s.world.Each(func(e *donburi.Entry, _ *plan.Meta) {
		if !s.isResource(e) && !slices.ContainsFunc(keep, e.HasComponent) {
			e.Remove()
		}
	})
	for _, p := range s.peers {
		p.sender.Reset()
		p.inbox.Close()
		p.pauseUntil(new(s.levelNotice()))
	}
}

// Level returns the name that ChangeLevel was last given.
func (s *Server) Level() string { return s.level }

func (s *Server) levelNotice() control.Level {
	return control.Level{Name: s.level, FirstSnapshot: s.world.Store.Now() + 1}
}

func (s *Server) isResource(e *donburi.Entry) bool {
	c := s.inst.Lookup(e.Archetype().ComponentTypes()[0]).Component
	return c != nil && c.Resource
}

// sendGhost tells of an entity that has gone whoever saw it and may have missed it.
func (s *Server) sendGhost(e *snapshot.FullEntity, ticks int64) {
	var ghost *control.ShortLived
	for _, p := range s.peers {
		if standing := p.sender.Status(e.ID); !standing.Visible || standing.Acked || e.SpawnKey != 0 && e.Owner == p.id ||
			p.link.Backlog(control.Channel) > maxNotices/2 {
			continue
		}
		if ghost == nil {
			ghost = &control.ShortLived{Entity: e.Bytes(), Ticks: ticks}
		}
		control.Send(p.link, ghost)
	}
}
