package clientworld

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
)

// references translates between network ids and this world's entities, and keeps fields that hold them up to date.
// When entities have come or gone, a value of the server's is applied again from its row, and a predicted
// one from its prediction. A value that this client writes or simulates has no such row: see keptValue.
type references struct {
	world   *World
	holders []*replica   // those whose shape has references
	waiting []*keptValue // those with a target that is not in the world

	// placeholderEnv turns ids into placeholders and back, so that a value outside the world keeps them whatever is in view.
	placeholderEnv schema.Env

	// What has happened since the last resolve.
	arrived   []*replica
	departed  map[donburi.Entity]uint32 // the id that each had, or 0 if it cannot return
	despawned []uint32                  // ids of which the server has said that they will not return
	changed   []uint64                  // a bit for each index whose id stands for another entity than before, or for none
}

func newReferences(w *World) references {
	return references{
		world:          w,
		placeholderEnv: schema.Env{ToWire: schema.PlaceholderID, FromWire: schema.Placeholder},
		departed:       map[donburi.Entity]uint32{},
	}
}

func (refs *references) toWire(local uint64) uint32 {
	if id := schema.PlaceholderID(local); id != 0 {
		return id
	}
	e, ok := plan.Entry(refs.world.inst.World, donburi.Entity(local))
	if !ok {
		return refs.departed[donburi.Entity(local)]
	}
	if r := refs.world.Entities.of(e); r != nil {
		return max(r.ID, r.alias)
	}
	return 0
}

func (refs *references) fromWire(id uint32) uint64 {
	if id != 0 {
		if r := refs.world.Entities.find(id); r != nil && r.entry != nil {
			return uint64(r.entity)
		}
	}
	return uint64(donburi.Null)
}

// add notes that a replica's new shape has references.
func (refs *references) add(r *replica, oldShape *snapshot.Shape) {
	if oldShape == nil || !oldShape.HasReferences && !slices.Contains(refs.holders, r) {
		refs.holders = append(refs.holders, r)
	}
}

func (refs *references) noteArrival(r *replica) {
	refs.noteChange(r.ID)
	r.justArrived = true
	refs.arrived = append(refs.arrived, r)
}

// noteChange has the next resolve look at the server's references to an id.
func (refs *references) noteChange(id uint32) {
	index := plan.Index(id)
	if missing := int(index/64) + 1 - len(refs.changed); missing > 0 {
		refs.changed = append(refs.changed, make([]uint64, missing)...)
	}
	refs.changed[index/64] |= 1 << (index % 64)
}

// mayBeOutdated reports whether a holder may refer to an entity that has come or gone.
func (refs *references) mayBeOutdated(r *replica) bool {
	if !r.inColumns || r.Shape.BlobsHaveReferences {
		return true
	}
	lanes := r.newestLanes()
	for _, lane := range r.Shape.ReferenceLanes {
		if index := plan.Index(lanes[lane]); int(index/64) < len(refs.changed) && refs.changed[index/64]>>(index%64)&1 != 0 {
			return true
		}
	}
	return false
}

func (refs *references) noteDeparture(r *replica) {
	refs.noteChange(r.ID)
	switch {
	case r.entity == donburi.Null: // it has never been in the world
	case r.despawnedOnServer:
		refs.departed[r.entity] = 0
	default:
		refs.departed[r.entity] = r.ID
	}
}

// ForgetTarget ends the wait for an entity that the server has despawned.
func (w *World) ForgetTarget(id uint32) {
	if r := w.Entities.find(id); r != nil {
		r.despawnedOnServer = true
	}
	w.references.despawned = append(w.references.despawned, id)
}

func (refs *references) justArrived(id uint32) bool {
	r := refs.world.Entities.find(id)
	return r != nil && r.justArrived
}

// resolve brings all references up to date, if entities have come or gone.
func (refs *references) resolve() {
	if len(refs.arrived) == 0 && len(refs.departed) == 0 && len(refs.despawned) == 0 {
		return
	}
	refs.holders = slices.DeleteFunc(refs.holders, func(r *replica) bool {
		switch {
		case r.gone && r.isResource():
			refs.clearInLastValue(r)
		case !r.gone && r.Shape.HasReferences && refs.mayBeOutdated(r):
			r.applyRow()
			r.resolveKeptValues()
		}
		return r.gone || !r.Shape.HasReferences
	})
	for _, r := range refs.world.Spawner.provisional {
		if r.Shape == nil {
			r.resolveKeptValues()
		}
	}
	for _, r := range refs.world.Prediction.list() {
		r.predicted.ResolveReferences(refs.justArrived)
	}

	for _, r := range refs.arrived {
		r.justArrived = false
	}
	clear(refs.arrived)
	clear(refs.changed)
	clear(refs.departed)
	refs.arrived, refs.despawned = refs.arrived[:0], refs.despawned[:0]
}

// clearInLastValue sets to Null the references to departed entities in the value that a resource keeps when its replica has gone.
func (refs *references) clearInLastValue(r *replica) {
	member := &r.Shape.Members[0]
	e, ok := plan.Entry(refs.world.inst.World, r.entity)
	if !ok || !e.HasComponent(member.Type) {
		return
	}
	var absent schema.AbsentTargets
	absent.Resolve(&refs.world.Env, member.Lossless, member.ValueIn(e), func(reference uint64) uint64 {
		if refs.inWorld(reference) {
			return reference
		}
		return uint64(donburi.Null)
	})
}

func (refs *references) inWorld(reference uint64) bool {
	if schema.PlaceholderID(reference) != 0 {
		return false
	}
	_, ok := plan.Entry(refs.world.inst.World, donburi.Entity(reference))
	return ok
}

// afterTicks must be called in each frame, before its systems.
func (refs *references) afterTicks() {
	refs.waiting = slices.DeleteFunc(refs.waiting, func(k *keptValue) bool {
		k.afterTicks()
		k.isWaiting = k.absent.Any()
		return !k.isWaiting
	})
}
