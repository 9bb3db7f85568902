package clientworld

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
)

// references translates between network ids and this world's entities, and keeps fields that hold them up to date.
type references struct {
	entities *ReplicaTable
	holders  []*replica // those whose shape has references
	stale    bool       // an entity has come or gone since the last resolve
	missed   bool       // fromWire has met an id that is not in the world, since this was last cleared
}

func (refs *references) toWire(local uint64) uint32 {
	if e, ok := plan.Entry(refs.entities.inst.World, donburi.Entity(local)); ok {
		if r := refs.entities.of(e); r != nil {
			return max(r.ID, r.alias)
		}
	}
	return 0
}

func (refs *references) fromWire(id uint32) uint64 {
	if id != 0 {
		if e, ok := refs.entities.Entry(id); ok {
			return uint64(e.Entity())
		}
		refs.missed = true
	}
	return uint64(donburi.Null)
}

// add notes that a replica's new shape has references.
func (refs *references) add(r *replica, oldShape *snapshot.Shape) {
	if oldShape == nil || !oldShape.HasReferences && !slices.Contains(refs.holders, r) {
		refs.holders = append(refs.holders, r)
	}
}

// resolve applies references again, if entities have come or gone.
func (refs *references) resolve() {
	if !refs.stale {
		return
	}
	refs.stale = false
	refs.holders = slices.DeleteFunc(refs.holders, func(r *replica) bool { return r.gone || !r.Shape.HasReferences })
	for _, r := range refs.holders {
		r.applyRow()
		if r.unresolved && r.entry != nil {
			refs.resolveLocal(r)
		}
	}
}

// resolveLocal sets the references, and nothing else, in the components that this client changes by itself.
func (refs *references) resolveLocal(r *replica) {
	refs.missed = false
	for i := range r.Shape.Members {
		member, row := &r.Shape.Members[i], r.row
		if member.Usage == plan.InitialOnly {
			row = r.initial
		} else if member.Usage != plan.OwnerWritten {
			continue
		}
		if !member.Schema.HasReferences() || !r.entry.HasComponent(member.Type) {
			continue
		}
		sent := member.NewValue()
		member.Schema.Apply(&r.world.Env, sent, member.RowIn(row))
		for _, f := range member.Schema.Fields() {
			if f.HasReferences {
				f.Value(member.ValueIn(r.entry)).Set(f.Value(sent))
			}
		}
	}
	r.unresolved = refs.missed
}
