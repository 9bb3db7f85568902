package serverworld

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/column"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// This file lets Capture pass over the Meta of most entities, which would be a quarter of all the memory that it reads.
// An entity is steady if it has no owner, stays awake, and has the place in its archetype that it had in the last snapshot.
// Its id and header are then as they were.

// chunkMemory is what the last capture of a chunk has found.
type chunkMemory struct {
	snapshot int64  // the value of Store.SnapshotCount then
	steady   uint64 // a bit for each position
	entities [chunkSize]donburi.Entity
	indices  [chunkSize]uint32
}

// recall returns the memory of the chunk that starts at a row, with only those left steady that are still in their place.
func (w *World) recall(info *archetypeInfo, row int, entities []donburi.Entity) *chunkMemory {
	if info.dormant { // these are read one by one
		w.dormantChunk.steady = 0
		return &w.dormantChunk
	}
	for len(info.chunks) <= row/chunkSize {
		info.chunks = append(info.chunks, new(chunkMemory))
	}
	c, now := info.chunks[row/chunkSize], w.Store.SnapshotCount()
	if c.snapshot != now-1 {
		c.steady = 0
	}
	c.snapshot = now
	c.steady &= allOf(entities)
	if len(entities) == chunkSize && c.entities == [chunkSize]donburi.Entity(entities) {
		return c
	}
	for i, e := range entities {
		if c.entities[i%chunkSize] != e {
			c.entities[i%chunkSize] = e
			c.steady &^= 1 << (i % chunkSize)
		}
	}
	return c
}

// allOf returns a mask with a bit for each of a chunk's entities.
func allOf(entities []donburi.Entity) uint64 { return 1<<len(entities) - 1 }

// forgetSteady has the coming capture look at the entities whose Meta has changed.
func (w *World) forgetSteady() {
	for _, m := range w.inst.NoLongerSteady {
		e, ok := stateOf(m)
		if !ok || !w.inst.World.Valid(e.entity) {
			continue
		}
		if chunks, row := w.archetypeOf(e).chunks, column.Row(e.entry); row/chunkSize < len(chunks) {
			chunks[row/chunkSize].steady &^= 1 << (row % chunkSize)
		}
	}
	clear(w.inst.NoLongerSteady)
	w.inst.NoLongerSteady = w.inst.NoLongerSteady[:0]
}

// staysSteady reports whether the next snapshot needs no more of an entity than its values.
func staysSteady(m *plan.Meta, info *archetypeInfo) bool {
	return info.isPlain && len(info.initial) == 0 && m.Owner == 0 && m.Dormancy != plan.WantsDormant
}
