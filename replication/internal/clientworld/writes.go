package clientworld

import (
	"slices"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/predict"
	"github.com/oyako-net/oyako/replication/internal/uplink"
)

// ownerWrite is an input or a ClientAuthoritative component that this client writes:
// the predictor records it at each tick, and the uplink sends those rows.
type ownerWrite struct {
	owned  *predict.OwnedComponent
	stream *uplink.OutStream
}

func (w *ownerWrite) end() {
	w.owned.Dropped = true
	w.stream.End()
}

// syncWrites starts, restarts and ends the entity's streams, as its row says.
func (r *replica) syncWrites() {
	r.writes = slices.DeleteFunc(r.writes, func(w *ownerWrite) bool {
		member := r.Shape.Find(w.owned.Spec.Component)
		ended := member == nil || member.ComponentSpec != w.owned.Spec || r.Shape.Role != plan.Owner
		if ended {
			w.end()
		}
		return ended
	})
	for i := 0; i < len(r.Shape.Members) && r.entry != nil; i++ {
		if member := &r.Shape.Members[i]; member.Usage == plan.OwnerWritten || member.Usage == plan.OwnerInput {
			r.syncEpoch(member)
		}
	}
}

// syncEpoch opens a stream for a member if the server has begun an epoch, and starts from the server's value.
func (r *replica) syncEpoch(member *plan.Member) {
	world, epoch := r.world, r.row.Lanes[member.StampLane]
	i := slices.IndexFunc(r.writes, func(w *ownerWrite) bool { return w.owned.Spec == member.ComponentSpec })
	switch {
	case i < 0:
		i = len(r.writes)
		r.writes = append(r.writes, &ownerWrite{owned: world.Predictor.AddOwned(r.entry, r.meta, member.ComponentSpec)})
	case r.writes[i].stream.Epoch == epoch:
		return
	default:
		r.writes[i].stream.End()
		r.keptValue(member.ComponentSpec).absent.Clear()
	}
	w := r.writes[i]
	w.owned.Teleports = 0
	if member.FromOwner.HasReferences() {
		w.owned.Absent = &r.keptValue(member.ComponentSpec).absent
	}
	var epochRow delta.Row
	if member.Usage == plan.OwnerWritten {
		epochRow = member.RowIn(r.row)
	}
	w.stream = world.Uplink.Open(plan.Index(r.ID), w.owned, epoch, epochRow, world.Predictor.Now())

	// An input has no value to start from. A client that spawned the entity has moved on from the value that it first sent.
	if member.Usage == plan.OwnerInput || r.holdsSpawnValue(member) {
		return
	}
	r.reveal()
	world.Prediction.overruled = true
	if r.interp != nil {
		r.interp.Teleport()
	}
	r.applyOnce(member, r.row)
}

// holdsSpawnValue reports whether the server's value of a member is the one with which this client spawned the entity.
// A reference that the server may have been unable to resolve is no difference: the stream will bring it.
func (r *replica) holdsSpawnValue(member *plan.Member) bool {
	sent, ok := r.spawnValues[member.ComponentSpec]
	onServer := member.RowIn(r.row)
	if !ok || !member.Schema.HasReferences() {
		return ok && sent.Equal(onServer)
	}
	env, value := &r.world.references.placeholderEnv, member.NewValue()
	resolved := map[uint32]bool{}
	member.Schema.RowRefersTo(env, value, onServer, func(id uint32) bool {
		resolved[id] = true
		return false
	})
	asServerRead := func(id uint32) uint64 {
		target := r.world.Entities.find(id)
		if resolved[id] || target != nil && target.ID == id && !target.leaving {
			return schema.Placeholder(id)
		}
		return 0
	}
	expected := member.Schema.NewRow()
	member.Schema.ApplyWith(env, asServerRead, value, sent)
	member.Schema.Capture(env, value, expected)
	return expected.Equal(onServer)
}

// Epoch returns the epoch of the stream in which this client writes a component of an entity, or 0 if it has none.
func (w *World) Epoch(meta *plan.Meta, spec *plan.ComponentSpec) uint32 {
	for _, write := range meta.State.(*replica).writes {
		if write.owned.Spec == spec {
			return write.stream.Epoch
		}
	}
	return 0
}
