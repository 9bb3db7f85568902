package replication

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/control"
)

// ChangeLevel despawns every replicated entity, but for resources and those that
// have one of the components to keep. Each client removes all that it has, hears
// the name in OnLevel, and only then is sent the new world and later messages.
func (s *Server) ChangeLevel(name string, keep ...donburi.IComponentType) {
	s.level = name
	for _, subscriber := range s.world.Subscribers {
		subscriber.OnLevel(name)
	}
	s.world.Adopt()
	s.world.Each(func(e *donburi.Entry, _ *plan.Meta) {
		if !s.isResource(e) && !slices.ContainsFunc(keep, e.HasComponent) {
			e.Remove()
		}
	})
	for _, p := range s.peers {
		p.client.Sender.Reset()
		p.client.Uplink.Close()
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
