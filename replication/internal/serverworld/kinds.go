package serverworld

import (
	"slices"
	"weak"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// completeKinds gives a kind's components to the entities that the game has created
// in the world directly, and to each later one as it is created.
func (s *World) completeKinds() {
	if len(s.inst.Kinds) == 1 {
		return
	}
	w := s.inst.World
	for i := 0; i < len(w.Archetypes()); i++ {
		for _, e := range slices.Clone(w.Archetypes()[i].Entities()) {
			s.completeKind(w.Entry(e))
		}
	}
	source := weak.Make(s) // a world never lets go of a callback, and may outlive its server
	w.OnCreate(func(w donburi.World, e donburi.Entity) {
		if s := source.Value(); s != nil && !s.Closed && w.Valid(e) {
			s.completeKind(w.Entry(e))
		}
	})
}

func (s *World) completeKind(e *donburi.Entry) {
	if e.HasComponent(plan.MetaType) || e.HasComponent(plan.LocalType) {
		return
	}
	kind := s.inst.KindOf(e.Archetype().ComponentTypes())
	for _, c := range slices.Concat(kind.Has, kind.Local[plan.ServerRole]) {
		s.inst.ReserveArchetypes()
		e.AddComponent(c)
	}
}
