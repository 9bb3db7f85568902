package serverworld

import (
	"reflect"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/pack"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/column"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// reference is a field that is or holds references.
type reference struct {
	component donburi.IComponentType
	*schema.Field
	packed *pack.Type
}

func appendReferences(all []reference, p *plan.ComponentSpec) []reference {
	for i := range p.Lossless.Fields() {
		if f := &p.Lossless.Fields()[i]; f.HasReferences {
			packed, _ := pack.Inspect(f.Type, reflect.TypeFor[donburi.Entity]()) // the schema has found it fit
			all = append(all, reference{p.Type, f, packed})
		}
	}
	return all
}

// watchRemovals returns a flag that starts set, and that each removal from the world sets.
func watchRemovals(w donburi.World) *bool {
	removed := new(true)
	w.OnRemove(func(donburi.World, donburi.Entity) { *removed = true })
	return removed
}

// ClearDeadReferences nulls the references to entities that have gone, so that a system reads them as it does on a client.
func (s *World) ClearDeadReferences() {
	if !*s.dangling {
		return
	}
	*s.dangling = false
	w := s.inst.World
	dead := func(reference uint64) bool {
		_, alive := plan.Entry(w, donburi.Entity(reference))
		return !alive
	}
	for i, a := range w.Archetypes() {
		if a.Count() == 0 {
			continue
		}
		for _, r := range s.table(i).references {
			for from := 0; from < a.Count(); from += chunk {
				for _, value := range column.Read(w, r.component, i, from, s.pointers[:min(chunk, a.Count()-from)]) {
					r.packed.Unlink(r.Value(value), dead)
				}
			}
		}
	}
}
