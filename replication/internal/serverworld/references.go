package serverworld

import (
	"reflect"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/pack"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/column"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// referenceField is a field of a component that is a reference, or contains some.
type referenceField struct {
	component donburi.IComponentType
	*schema.Field
	packed *pack.Type
}

func appendReferenceFields(all []referenceField, spec *plan.ComponentSpec) []referenceField {
	for i := range spec.Lossless.Fields() {
		if f := &spec.Lossless.Fields()[i]; f.HasReferences {
			packed, _ := pack.Compile(f.Type, reflect.TypeFor[donburi.Entity]()) // the schema has already checked the type
			all = append(all, referenceField{spec.Type, f, packed})
		}
	}
	return all
}

// ClearDeadReferences sets the references to removed entities to Null, so that a system reads them as it does on a client.
func (w *World) ClearDeadReferences() {
	if !*w.mayDangle {
		return
	}
	*w.mayDangle = false
	world := w.inst.World
	dead := func(reference uint64) bool {
		_, alive := plan.VisibleEntry(world, donburi.Entity(reference))
		return !alive
	}
	for i, a := range world.Archetypes() {
		if a.Count() == 0 {
			continue
		}
		for _, r := range w.archetype(i).references {
			for from := 0; from < a.Count(); from += chunkSize {
				for _, value := range column.Read(world, r.component, i, from, w.pointers[:min(chunkSize, a.Count()-from)]) {
					r.packed.ClearReferences(r.Value(value), dead)
				}
			}
		}
	}
}

// toWire returns the network id for a reference, or 0. It adopts a target that has no id yet, except during Capture.
func (w *World) toWire(local uint64) uint32 {
	e, ok := plan.Entry(w.inst.World, donburi.Entity(local))
	if !ok {
		if donburi.Entity(local) != donburi.Null {
			*w.mayDangle = true
		}
		return 0
	}
	m := plan.MetaOf(e)
	if m == nil && !w.capturing && w.replicable(e.Archetype().ComponentTypes()) {
		m = w.adopt(e)
	}
	if m == nil || m.Instance != w.inst {
		return 0
	}
	return m.ID
}

// fromWire returns the entity with a network id, or donburi.Null.
func (w *World) fromWire(id uint32) uint64 {
	e, ok := w.Entry(id)
	if !ok || w.ReadingFrom != nil && !w.ReadingFrom.Status(id).MayHave {
		return uint64(donburi.Null)
	}
	return uint64(e.Entity())
}
