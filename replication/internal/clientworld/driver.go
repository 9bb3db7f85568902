package clientworld

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// These methods are all of a client's [plan.Driver] but Send, which needs the session.

// Spawn implements plan.Driver.
func (w *World) Spawn(components []donburi.IComponentType, owner, key uint32) *donburi.Entry {
	plan.MustBeComponents("Spawn", components)
	return w.Spawner.spawn(components, owner, key)
}

// Despawn implements plan.Driver.
func (w *World) Despawn(e *donburi.Entry) {
	if !e.Valid() {
		return
	}
	switch r := w.Entities.of(e); {
	case r == nil:
		e.Remove()
	case r.isClientSpawned() && !w.inst.InSharedSystem:
		w.Spawner.sendDespawn(r)
		r.despawn(Despawned)
	case r.predicted != nil && w.inst.InSharedSystem:
		r.meta.PendingDespawn = true
	}
}

// MarkAccessed implements plan.Driver.
func (w *World) MarkAccessed(meta *plan.Meta) {
	if r, ok := meta.State.(*replica); ok {
		w.Prediction.markAccessed(r)
	}
}

// Interact implements plan.Driver.
func (w *World) Interact(meta *plan.Meta) { w.Prediction.interact(meta.State.(*replica)) }

// EnterShared implements plan.Driver.
func (w *World) EnterShared() { w.Predictor.EnterShared() }

// LeaveShared implements plan.Driver.
func (w *World) LeaveShared() { w.Predictor.LeaveShared() }

// Teleport implements plan.Driver.
func (w *World) Teleport(meta *plan.Meta) {
	r := meta.State.(*replica)
	if r.interp != nil {
		r.interp.Teleport()
	}
	if r.own != nil {
		r.own.Teleport()
	}
	if w.inst.Pass.Mode == plan.Replay {
		return // the server has been told when the tick first ran
	}
	for _, write := range r.writes {
		write.owned.Teleports++
	}
}

// Recall implements plan.Driver.
func (w *World) Recall(meta *plan.Meta, spec *plan.ComponentSpec, tick float64, value *schema.Value) bool {
	r := meta.State.(*replica)
	if r.inColumns {
		return w.columns.recall(r, spec, tick, value)
	}
	return r.interp != nil && r.interp.Recall(spec, tick, value)
}

// RecallOwn implements plan.Driver.
func (w *World) RecallOwn(meta *plan.Meta, spec *plan.ComponentSpec, tick float64, value *schema.Value) {
	if r := meta.State.(*replica); r.own != nil {
		r.own.Recall(spec, tick, value)
	}
}

// Confirmed implements plan.Driver.
func (w *World) Confirmed(meta *plan.Meta, spec *plan.ComponentSpec, value *schema.Value) {
	r := meta.State.(*replica)
	if r.Shape == nil {
		return
	}
	r.syncRow()
	if member := r.Shape.Find(spec.Component); member != nil && member.Usage == plan.Received {
		member.Schema.Apply(&w.Env, value, member.RowIn(r.row))
	}
}
