package serverworld

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/column"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// This file keeps dormant entities out of a snapshot's work. They have the tag plan.DormantType, so Capture skips their
// archetypes. Only Capture adds and removes that tag, when no loop of the game's is under way. A marked entity keeps it.

// dormancy is the state of a world's dormant entities.
type dormancy struct {
	count int
	// due are to be read in the next snapshot. One with a throttled component stays until that has had its turn.
	due []*entityState
	// falling have been read in this snapshot, and become dormant at its end.
	falling []*entityState
}

// archetypeOf returns the info for a live entity's archetype.
func (w *World) archetypeOf(e *entityState) *archetypeInfo {
	return w.archetype(column.Archetype(e.entry))
}

// mayBeDormant reports whether the game wants an entity dormant, and nothing but the game writes to it.
func mayBeDormant(m *plan.Meta, info *archetypeInfo) bool {
	return m.Dormancy == plan.WantsDormant && m.Owner == 0 && !m.PendingDespawn && !info.staysAwake
}

// takeMarks wakes the marked entities that have gone or cannot stay dormant, and makes the others due.
func (w *World) takeMarks() {
	w.prefetchMarked()
	for _, m := range w.inst.Marked {
		m.Marked = false
		if e, ok := stateOf(m); ok {
			w.makeDue(e)
		}
	}
	clear(w.inst.Marked)
	w.inst.Marked = w.inst.Marked[:0]
	w.dormancy.due = slices.DeleteFunc(w.dormancy.due, func(e *entityState) bool {
		e.skippedUntil = w.Store.SnapshotCount()
		if !w.inst.World.Valid(e.entity) || w.archetypeOf(e).kind == nil || !mayBeDormant(e.meta, w.archetypeOf(e)) {
			w.wake(e)
		}
		return !e.meta.Dormant
	})
	w.wakeStrays()
}

// makeDue has a dormant entity read in the next snapshot.
func (w *World) makeDue(e *entityState) {
	if !e.due {
		w.dormancy.due = append(w.dormancy.due, e)
	}
	e.due, e.readsSinceMark = true, 0
}

// wake has an entity read with its archetype again. If it has been removed, the snapshot then despawns it.
func (w *World) wake(e *entityState) {
	w.dormancy.count--
	e.meta.Dormant, e.due = false, false
	w.Store.SetDormant(plan.Index(e.id), false)
	w.referrers.set(e, nil)
	if w.inst.World.Valid(e.entity) {
		w.removeDormantTag(w.inst.World.Entry(e.entity))
	}
}

func (w *World) removeDormantTag(e *donburi.Entry) {
	w.inst.ReserveArchetypes()
	e.RemoveComponent(plan.DormantType)
}

// wakeStrays takes the tag from the entities that should not have it: those that the game
// has made Local, or has created with a dormant one's components, or that an earlier server has left.
func (w *World) wakeStrays() {
	world := w.inst.World
	tagged, anyLocal := 0, false
	for i, a := range world.Archetypes() {
		if a.Count() > 0 && w.archetype(i).dormant {
			tagged += a.Count()
			anyLocal = anyLocal || w.archetype(i).kind == nil
		}
	}
	if tagged == w.dormancy.count && !anyLocal {
		return
	}
	for i, a := range world.Archetypes() {
		info := w.archetype(i)
		if !info.dormant || tagged == w.dormancy.count && info.kind != nil {
			continue
		}
		for _, entity := range slices.Clone(a.Entities()) {
			entry := world.Entry(entity)
			if e, ok := w.dormantState(entry); !ok {
				w.removeDormantTag(entry)
			} else if info.kind == nil {
				w.wake(e)
			}
		}
	}
}

// dormantState returns the state of an entity that this server has made dormant.
func (w *World) dormantState(entry *donburi.Entry) (*entityState, bool) {
	m := plan.MetaOf(entry)
	if m == nil || !m.Dormant || m.Instance != w.inst {
		return nil, false
	}
	return stateOf(m)
}

// captureDue reads the dormant entities that are due.
func (w *World) captureDue() {
	for batch := range slices.Chunk(w.dormancy.due, prefetchBatch) {
		w.prefetchValues(batch)
		for _, e := range batch {
			w.captureDormant(e)
		}
	}
	w.dormancy.due = slices.DeleteFunc(w.dormancy.due, func(e *entityState) bool { return !e.due })
}

func (w *World) captureDormant(e *entityState) {
	info := w.archetypeOf(e)
	w.captureChunk(info, column.Archetype(e.entry), column.Row(e.entry), []donburi.Entity{e.entity})
	w.noteTargets(e, info)
	e.dormantReadAt = w.Store.SnapshotCount()
	e.readsSinceMark++
	e.due = e.readsSinceMark < info.longestThrottle
}

// fallDormant makes dormant the entities that the snapshot which has just ended has read for the last time.
func (w *World) fallDormant() {
	for _, e := range w.dormancy.falling {
		info := w.archetypeOf(e)
		w.dormancy.count++
		e.meta.Dormant, e.dormantReadAt = true, w.Store.SnapshotCount()-1
		w.Store.SetDormant(plan.Index(e.id), true)
		w.noteTargets(e, info)
		// A throttled value may be yet to go, and a target may have gained or lost its id since it was read.
		if info.longestThrottle > 1 || len(e.targets) > 0 {
			w.makeDue(e)
		}
		w.inst.ReserveArchetypes()
		w.inst.World.Entry(e.entity).AddComponent(plan.DormantType)
		if !w.Filtered() { // otherwise the interest index has it already
			w.Interest.Read(column.Archetype(e.entry), column.Row(e.entry), []uint32{plan.Index(e.id)})
		}
	}
	w.dormancy.falling = w.dormancy.falling[:0]
}
