package clientworld

import (
	"cmp"
	"slices"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/interp"
	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/history"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
)

// Commit takes in the batch that the receiver has just read.
func (w *World) Commit() {
	b := &w.Receiver.Batch
	w.columns.beforeCommit(b)
	w.Receiver.Commit()
	w.Interpolator.SetOutageEnd(float64(w.inst.TickOfSnapshot(w.Receiver.OutageEnd)))
	tick := w.inst.TickOfSnapshot(b.Snapshot)
	for i := range b.Runs {
		run := &b.Runs[i]
		block := w.columns.block(run.Block)
		w.columns.noteRows(block, b.Snapshot, run.UnchangedAt)
		w.columns.update(block, run.Members, b.Snapshot)
	}
	for i := range b.Records {
		w.noteRecord(&b.Records[i], b.Snapshot)
	}

	// What follows may call the game's hooks.
	for i := range b.Runs {
		run := &b.Runs[i]
		for member := range history.SetBits(run.Members &^ w.columns.blocks[run.Block].members) {
			w.commitRecord(b, new(w.Receiver.RunRecord(run, member)), tick)
		}
	}
	for i := range b.Records {
		w.commitRecord(b, &b.Records[i], tick)
	}
}

// noteRecord tells the columns what a record has done to the history.
func (w *World) noteRecord(rec *snapshot.Record, at int64) {
	block := w.columns.block(rec.Slot / history.BlockSize)
	switch {
	case rec.Ignored || rec.Shape == nil:
	case rec.New && !rec.KeepsRows:
		w.columns.setSlot(rec.Slot, nil)
	case rec.Late:
		w.columns.noteRows(block, at, rec.UnchangedAt)
	default:
		w.columns.noteRows(block, at, rec.UnchangedAt)
		w.columns.update(block, 1<<(rec.Slot%history.BlockSize), at)
	}
}

func (w *World) commitRecord(b *snapshot.Batch, rec *snapshot.Record, tick int64) {
	state := w.Entities.at(rec.Index)
	state.headerSnapshot = max(state.headerSnapshot, b.Snapshot)
	switch r := state.replica; {
	case rec.Ignored || rec.Shape != nil && rec.ID == state.ignored:
	case rec.Shape == nil: // a removal
		if r != nil && rec.Despawned {
			w.Lifetimes.scheduleDespawn(r, float64(tick), Despawned)
		} else if r != nil {
			w.Lifetimes.scheduleDespawn(r, float64(tick), LeftView)
		}
	case rec.KeepsRows && r != nil && r.inColumns && r.slot == rec.Slot && r.canChangeTags(rec.EntityHeader):
		w.columns.changeTags(r, rec.Shape, b.Snapshot)
		w.commitFamily(rec, b.Snapshot)
	case rec.New:
		w.commitHeader(rec, tick)
		w.commitFamily(rec, b.Snapshot)
	case r == nil || r.EntityHeader != rec.EntityHeader: // the replica has gone, or has moved on to another header
	case !rec.Late && r.inColumns:
		w.commitFamily(rec, b.Snapshot)
	case !rec.Late:
		w.commitFamily(rec, b.Snapshot)
		if rec.NoBaseline && r.Shape.InitialFormat != nil {
			oldInitial := r.initial
			r.initial = clone(rec.Initial)
			r.applyAddedAgain(r.Shape, oldInitial)
		}
		r.update(rec.Row, tick, w.inst.TickOfSnapshot(rec.UnchangedAt))
	case r.interp != nil && !r.Shape.DeadReckoned && tick < r.tick: // a late row may still be in time to be shown
		r.interp.AddSample(interp.Sample{Layout: &r.Shape.Layout, Row: rec.Row, Tick: float64(tick)}, 0)
		if float64(tick) <= w.columns.frame.RenderTick {
			r.joinTick = r.tick
		}
	}
}

func (w *World) commitFamily(rec *snapshot.Record, at int64) {
	if r := w.Entities.at(rec.Index).replica; r != nil && rec.NoBaseline {
		w.Entities.families.commit(r, rec.Family, at)
	}
}

// CommitFamily takes in a root's new list of descendants.
func (w *World) CommitFamily(m *control.Family) {
	r := w.Entities.find(m.Root)
	if r == nil || r.ID != m.Root || m.Snapshot < w.Receiver.LevelStart() {
		return
	}
	var family snapshot.Family
	if len(m.Descendants) > 0 {
		family = snapshot.Family{Root: m.Root, Descendants: m.Descendants}
	}
	w.Entities.families.commit(r, family, m.Snapshot)
}

// commitHeader deals with an entity that is new, has teleported, or has a new owner or other components.
func (w *World) commitHeader(rec *snapshot.Record, tick int64) {
	h := rec.EntityHeader
	state := w.Entities.at(h.ID)
	if state.replica != nil && state.replica.ID != h.ID {
		w.Lifetimes.scheduleDespawn(state.replica, float64(tick), Despawned)
		state.replica = nil
	}
	state.seen.add(h.ID)
	ownKey := h.SpawnKey
	if h.Shape.Role != plan.Owner {
		ownKey = 0 // another client's keys may be the same as this one's
	}
	if w.Spawner.takeCancelled(ownKey) {
		state.givenUp = h.ID
	}
	if state.givenUp == h.ID && h.Owner == w.inst.Self {
		return
	}
	state.givenUp = 0 // the server will not despawn it for a client that no longer owns it
	if state.replica == nil {
		state.replica = w.Entities.provisional(ownKey)
	}
	if state.replica == nil {
		state.replica = w.Lifetimes.newReplica(float64(tick))
	}
	r := state.replica
	w.columns.leave(r)
	w.columns.setSlot(rec.Slot, r)
	unchangedAt := int64(0)
	if rec.KeepsRows && !h.Shape.DeadReckoned {
		unchangedAt = w.inst.TickOfSnapshot(rec.UnchangedAt)
	}
	r.setHeader(h, rec.Row, rec.Initial, tick, unchangedAt)
}

func clone(row delta.Row) delta.Row {
	return delta.Row{Lanes: slices.Clone(row.Lanes), Blobs: slices.Clone(row.Blobs)}
}

// setHeader gives the replica a new header, and the first row under it. It is known to have had its last row until unchangedAt.
func (r *replica) setHeader(h snapshot.EntityHeader, row, initial delta.Row, tick, unchangedAt int64) {
	w, meta, shape := r.world, r.meta, h.Shape
	oldShape, oldRow, oldInitial := r.Shape, r.row, r.initial
	if r.ID != h.ID && r.entry != nil { // the server has confirmed a provisional entity
		w.references.noteChange(h.ID)
	}
	teleported := oldShape != nil && (r.Teleports != h.Teleports || r.leaving)
	r.EntityHeader, r.row, r.initial = h, clone(row), clone(initial)
	r.leaving = false
	r.teleported = r.teleported || teleported
	r.tick = max(tick, r.tick)
	r.joinTick = r.tick

	if r.entry == nil {
		meta.FirstTick = tick
	} else if meta.Kind != nil && (meta.Owner != h.Owner || meta.Kind != shape.Kind) {
		r.changeRole(shape)
	}
	meta.ID, meta.Owner, meta.Kind = h.ID, h.Owner, shape.Kind
	wasPredictedByAll := meta.PredictedByAll
	w.Prediction.noteHeader(r)
	if r.predicted != nil && meta.PredictedByAll != wasPredictedByAll {
		r.predicted.Refresh()
	}
	meta.SpawnKey = cmp.Or(meta.SpawnKey, h.SpawnKey)

	// A replica that is brand new is in no list, which saves searching them.
	if isNew := oldShape == nil && r.alias == 0; shape.Role == plan.Owner && (isNew || !slices.Contains(w.Entities.owned, r)) {
		w.Entities.addOwned(r)
	}
	if shape.HasReferences {
		w.references.add(r, oldShape)
	}
	if shape.DeadReckoned {
		w.reckoning.add(r, oldShape)
	}

	if oldShape == nil && r.entry == nil && r.mayJoin() {
		w.columns.join(r)
	} else if shape.Smoothed && r.interp == nil {
		r.interp = w.Interpolator.NewEntity()
	}
	if r.interp != nil {
		r.interp.AddSample(interp.Sample{Layout: &shape.Layout, Row: r.row, Tick: float64(r.tick), Teleported: teleported}, float64(unchangedAt))
	}
	if r.interp != nil && wasPredictedByAll && !meta.PredictedByAll {
		r.interp.EndPrediction()
	}
	if r.entry != nil && oldShape != nil {
		w.Events.findChanges(r, oldShape, oldRow, r.row)
		r.resetRestartedInputs(oldShape, oldRow, r.row)
	}
	if r.entry != nil {
		r.install(oldShape)
	}
	if oldShape != nil {
		r.applyAddedAgain(oldShape, oldInitial)
	}
}

// update gives the replica a newer row under the same header. It is known to have had its last row until unchangedAt.
func (r *replica) update(row delta.Row, tick, unchangedAt int64) {
	r.tick = max(tick, r.tick)
	if r.Shape.DeadReckoned {
		row = r.world.reckoning.fromAnchors(r, row)
		unchangedAt = 0
	}
	changed := !row.Equal(r.row)
	if changed && r.entry != nil {
		r.world.Events.findChanges(r, r.Shape, r.row, row)
		if r.Shape.OwnerWrites {
			r.resetRestartedInputs(r.Shape, r.row, row)
		}
	}
	r.row.Set(row)
	if r.interp != nil {
		r.interp.AddSample(interp.Sample{Layout: &r.Shape.Layout, Row: r.row, Tick: float64(r.tick)}, float64(unchangedAt))
	}
	if r.entry == nil {
		return
	}
	if changed {
		r.applyNewRow()
		r.syncWrites()
	}
	if r.predicted != nil && !r.confirmsWithOthers() {
		r.predicted.Confirm(r.tick, &r.Shape.Layout, r.row)
	}
}
