package serverworld

import (
	"reflect"
	"slices"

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
	if w.mayDangle {
		w.removedIDs.addAll()
	}
	if w.removedIDs == (idFilter{}) {
		return
	}
	w.mayDangle = false
	world := w.inst.World
	for i, a := range world.Archetypes() {
		if a.Count() == 0 || w.archetype(i).dormant {
			continue
		}
		for _, r := range w.archetype(i).references {
			for from := 0; from < a.Count(); from += chunkSize {
				for _, value := range column.Read(world, r.component, i, from, w.pointers[:min(chunkSize, a.Count()-from)]) {
					w.clearDeadReferencesIn(r, value)
				}
			}
		}
	}
	for _, m := range w.inst.Marked { // the game may have given these other targets
		if e, ok := stateOf(m); ok {
			w.clearDeadReferencesOf(e)
		}
	}
	for _, e := range w.dangling {
		w.clearDeadReferencesOf(e)
	}
	w.dangling, w.removedIDs = w.dangling[:0], idFilter{}
}

// idFilter is a set of donburi's entities that may also seem to have others. It saves looking at the targets of most references.
type idFilter [16]uint64

func (f *idFilter) add(e donburi.Entity) { f[int(e.Id()/64)%len(f)] |= 1 << (e.Id() % 64) }

func (f *idFilter) mayHave(e donburi.Entity) bool {
	return f[int(e.Id()/64)%len(f)]>>(e.Id()%64)&1 != 0
}

func (f *idFilter) addAll() {
	for i := range f {
		f[i] = ^uint64(0)
	}
}

// clearDeadReferencesIn is ClearDeadReferences for one field of one value.
func (w *World) clearDeadReferencesIn(r referenceField, value *schema.Value) {
	if r.Blob != nil {
		r.packed.ClearReferences(r.Value(value), w.isDead)
	} else if target := schema.As[donburi.Entity](value.At(r.Offset)); w.removedIDs.mayHave(*target) && w.isDead(uint64(*target)) {
		*target = donburi.Null
	}
}

func (w *World) isDead(reference uint64) bool {
	_, alive := plan.VisibleEntry(w.inst.World, donburi.Entity(reference))
	return !alive
}

// clearDeadReferencesOf is ClearDeadReferences for one entity, which may have gone. It marks the entity if it clears any.
func (w *World) clearDeadReferencesOf(e *entityState) {
	if !w.inst.World.Valid(e.entity) {
		return
	}
	for _, r := range w.archetypeOf(e).references {
		r.packed.ClearReferences(r.Value(column.Get(e.entry, r.component)), func(reference uint64) bool {
			dead := w.isDead(reference)
			if dead {
				e.meta.MarkChanged()
			}
			return dead
		})
	}
}

// noteDeadTarget has the references to an entity cleared before the next tick.
func (w *World) noteDeadTarget(target donburi.Entity) {
	w.removedIDs.add(target)
	for _, r := range w.referrers[target] {
		w.dangling = append(w.dangling, r.entity)
	}
	w.markReferrers(target)
}

// markReferrers marks the dormant entities that refer to one whose id has changed.
func (w *World) markReferrers(target donburi.Entity) {
	for _, r := range w.referrers[target] {
		r.entity.meta.MarkChanged()
	}
}

// noteTargets notes what a dormant entity, which has just been read, refers to.
func (w *World) noteTargets(e *entityState, info *archetypeInfo) {
	w.targets = w.targets[:0]
	for _, r := range info.references {
		w.Env.Packer.AnyReference(r.packed, r.Value(column.Get(e.entry, r.component)), func(reference uint64) bool {
			w.targets = append(w.targets, donburi.Entity(reference))
			return false
		})
	}
	slices.Sort(w.targets)
	w.referrers.set(e, slices.Compact(w.targets))
	if slices.ContainsFunc(e.targets, func(t target) bool { return w.isDead(uint64(t.entity)) }) {
		w.mayDangle = true
		w.dangling = append(w.dangling, e)
	}
}

// toWire returns the network id for a reference, or 0. It adopts a target that has no id yet, except during Capture.
func (w *World) toWire(local uint64) uint32 {
	e, ok := plan.Entry(w.inst.World, donburi.Entity(local))
	if !ok {
		if donburi.Entity(local) != donburi.Null {
			w.mayDangle = true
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
