package inspect

import (
	"iter"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// replicated yields the replicated entities that exist at present. The loop may change values alone.
func replicated(w donburi.World) iter.Seq[*donburi.Entry] {
	return func(yield func(*donburi.Entry) bool) {
		for _, a := range w.Archetypes() {
			if !slices.Contains(a.ComponentTypes(), donburi.IComponentType(plan.MetaType)) {
				continue
			}
			for _, id := range a.Entities() {
				e := w.Entry(id)
				if m := plan.MetaType.Get(e); m.Instance != nil && m.Kind != nil && !m.PendingDespawn && !yield(e) {
					return
				}
			}
		}
	}
}

// partsOf yields the replicated components of a replicated entity.
func partsOf(e *donburi.Entry) iter.Seq[*plan.ComponentSpec] {
	return func(yield func(*plan.ComponentSpec) bool) {
		m := plan.MetaType.Get(e)
		for _, c := range e.Archetype().ComponentTypes() {
			if component := m.Instance.Lookup(c).Component; component != nil && !yield(m.Kind.Specs[component.Index]) {
				return
			}
		}
	}
}
