package serverworld

import (
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// This file finds the components that the game has removed and added again. That matters for those whose value no
// row carries: a ClientSimulated one, and an input. Donburi reports neither step, but gives each addition new storage.
// So does its Set, which is only a write; removals.go tells the two apart.

// addition is the latest addition of one component to one entity.
type addition struct {
	component *plan.Component
	storage   *schema.Value // holding it also keeps its address from being reused
	seenAt    int64         // Store.SnapshotCount when a capture last met it
	number    uint32        // how many came before it
}

// additionOf returns the record of one of the entity's components, or nil if no capture has met that.
func (e *entityState) additionOf(c *plan.Component) *addition {
	for i := range e.additions {
		if e.additions[i].component == c {
			return &e.additions[i]
		}
	}
	return nil
}

// lastRead returns the Store.SnapshotCount of the last snapshot before now that read the entity.
func (e *entityState) lastRead(now int64) int64 {
	if e.skippedUntil == now {
		return e.dormantReadAt
	}
	return now - 1
}

// noteAddition notes that an entity has a component in this snapshot, and reports whether that has taken the place of an earlier one.
func (w *World) noteAddition(e *entityState, c *plan.Component) (addedAgain bool) {
	storage, now := c.ValueIn(e.entry), w.Store.SnapshotCount()
	last, removals := e.additionOf(c), w.removals.of(w.inst, c, now)
	if last == nil {
		e.additions = append(e.additions, addition{component: c, storage: storage, seenAt: now})
		return false
	}
	wasAbsent := last.seenAt < e.lastRead(now)
	if !wasAbsent && storage != last.storage && removals.possibleAt <= last.seenAt {
		removals.writtenBySet = true
	}
	addedAgain = wasAbsent || storage != last.storage && !removals.writtenBySet
	last.storage, last.seenAt = storage, now
	if addedAgain {
		last.number++
	}
	return addedAgain
}

// renewInitialRow has an entity's initial row sent again, if one of its components has been added again.
func (w *World) renewInitialRow(e *entityState, components []*plan.Component) {
	for _, c := range components {
		if w.noteAddition(e, c) {
			w.Store.Restart(plan.Index(e.id))
			if e.full != nil && e.meta.Kind.Reliable {
				e.full.Shape = nil // so that saveFull takes the initial row again
			}
		}
	}
}
