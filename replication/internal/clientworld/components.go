package clientworld

import (
	"slices"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/column"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/predict"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
)

// install gives an entry the components and values of its header and row, and hands it to prediction and
// interpolation. Old is the shape that it had, or nil if it is new to the world or was provisional.
func (r *replica) install(old *snapshot.Shape) {
	r.reveal()
	if r.predicted != nil && !r.needsPrediction() {
		r.stopPredicting()
	}
	r.syncComponents()
	r.applyNewRow()
	r.syncWrites()
	if old == nil {
		r.spawnValues = nil
	}
	if r.predicted == nil && r.needsPrediction() {
		r.world.Prediction.add(r, predict.Never)
	}
	if r.predicted != nil {
		r.predicted.Confirm(r.tick, &r.Shape.Layout, r.row)
	}
	r.bindDisplay()
}

// bindDisplay follows a change of the entity's components, or of which of them are predicted.
func (r *replica) bindDisplay() {
	if r.interp != nil {
		r.interp.Bind(r.entry, r.meta)
	}
	if r.inColumns && r.entry != nil {
		r.world.columns.place(r)
	}
	r.world.columns.offer(r)
}

// changeRole swaps what an entity has for its owner and kind for what it is to have in its next shape.
func (r *replica) changeRole(next *snapshot.Shape) {
	r.stopPredicting()
	kind := r.meta.Kind
	for _, c := range kind.Local[r.meta.Role()] {
		if !slices.Contains(next.Kind.Local[next.Role], c) {
			r.entry.RemoveComponent(c)
		}
	}
	if kind.Tag != nil && kind != next.Kind {
		r.entry.RemoveComponent(kind.Tag)
	}
	for _, member := range next.Members {
		for i := range member.Lossless.Fields() {
			if f := &member.Lossless.Fields()[i]; !next.Role.Receives(f.Audience) && r.entry.HasComponent(member.Type) {
				f.Value(member.ValueIn(r.entry)).SetZero()
			}
		}
	}
	r.archetype = -1
	for _, c := range next.Kind.Local[next.Role] {
		r.entry.AddComponent(c)
	}
}

// syncComponents adds and removes replicated components until they are the shape's. It leaves predicted ones to the predictor.
func (r *replica) syncComponents() {
	e, shape, inst := r.entry, r.Shape, r.world.inst
	inst.ReserveArchetypes()
	for spec := range inst.SpecsOf(shape.Kind, e.Archetype().ComponentTypes()) {
		if shape.Find(spec.Component) != nil || r.meta.Predicts(spec) {
			continue
		}
		if r.interp != nil {
			r.interp.KeepRemoved(spec.Component)
		}
		e.RemoveComponent(spec.Type)
	}
	if shape.Kind.Tag != nil {
		e.AddComponent(shape.Kind.Tag)
	}
	for i := range shape.Members {
		member := &shape.Members[i]
		if e.HasComponent(member.Type) || r.meta.Predicts(member.ComponentSpec) {
			continue
		}
		e.AddComponent(member.Type)
		if member.Usage == plan.InitialOnly {
			r.applyOnce(member, r.initial)
		}
	}
	r.archetype = column.Archetype(e)
}

// applyOnce writes a value that the client goes on to change by itself.
func (r *replica) applyOnce(member *plan.Member, row delta.Row) {
	if member.Schema.HasReferences() {
		r.keptValue(member.ComponentSpec).apply(member, row)
	} else {
		member.Schema.Apply(&r.world.Env, member.ValueIn(r.entry), member.RowIn(row))
	}
	if member.OnApply != nil {
		member.OnApply(r.liveEntry())
	}
}

// applyAddedAgain starts afresh each ClientSimulated component that the server has removed and added since an earlier initial row.
func (r *replica) applyAddedAgain(oldShape *snapshot.Shape, oldInitial delta.Row) {
	for i := 0; i < len(r.Shape.Members) && r.entry != nil; i++ { // a hook may remove the entity
		member := &r.Shape.Members[i]
		if member.Usage != plan.InitialOnly {
			continue
		}
		old := oldShape.Find(member.Component)
		if old == nil || old.Usage != plan.InitialOnly || oldInitial.Lanes[old.StampLane] == r.initial.Lanes[member.StampLane] {
			continue
		}
		r.reveal()
		r.entry.AddComponent(member.Type) // the game may have removed it
		member.Reset(member.ValueIn(r.entry))
		r.world.Prediction.overruled = true
		if r.interp != nil {
			r.interp.Teleport()
		}
		if r.world.Events.watches(member.Component) {
			r.world.Events.addChange(r, member.Index)
		}
		r.applyOnce(member, r.initial)
	}
}

// resetRestartedInputs gives its default to each input that has a new epoch in the entity's next row.
// The server has taken such an input away and given it back, and this client has seen only the result.
// Or it is a shared input that holds its former owner's value.
func (r *replica) resetRestartedInputs(oldShape *snapshot.Shape, oldRow, row delta.Row) {
	for i := range r.Shape.Members {
		member := &r.Shape.Members[i]
		if member.Usage != plan.OwnerInput {
			continue
		}
		old := oldShape.Find(member.Component)
		if old == nil || old.Usage == plan.OwnerInput && oldRow.Lanes[old.StampLane] == row.Lanes[member.StampLane] {
			continue
		}
		r.reveal()
		if r.entry.HasComponent(member.Type) {
			member.Reset(member.ValueIn(r.entry))
		}
	}
}

// takesFromServer reports whether the world holds the server's value of a member, rather than one that this client computes.
func (r *replica) takesFromServer(member *plan.Member) bool {
	return member.Usage == plan.Received && !r.meta.Predicts(member.ComponentSpec)
}

// applyRow writes the server's newest values into the world, and reports whether the entity is there to take them.
func (r *replica) applyRow() bool {
	if r.entry == nil || r.Shape == nil || r.predicted != nil && r.predicted.Hidden() {
		return false
	}
	if r.archetype != column.Archetype(r.entry) {
		r.syncComponents()
	}
	r.syncRow()
	for i := range r.Shape.Members {
		if member := &r.Shape.Members[i]; r.takesFromServer(member) {
			member.Schema.Apply(&r.world.Env, member.ValueIn(r.entry), member.RowIn(r.row))
		}
	}
	return true
}

// applyNewRow is applyRow for values that have just arrived, of which the game's OnApply hooks hear.
func (r *replica) applyNewRow() {
	if !r.applyRow() {
		return
	}
	for i := 0; i < len(r.Shape.Members) && r.entry != nil; i++ { // a hook may remove the entity
		if member := &r.Shape.Members[i]; member.OnApply != nil && r.takesFromServer(member) {
			member.OnApply(r.liveEntry())
		}
	}
}
