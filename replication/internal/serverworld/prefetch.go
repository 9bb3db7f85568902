package serverworld

import (
	"math/bits"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/column"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/prefetch"
)

// Nothing of a dormant entity is in the cache, nor of one owner among many, and reading one follows a dozen pointers.
// So this file loads many entities at once, one pointer further in each loop.

// prefetchBatch is how many dormant entities are loaded at once.
const prefetchBatch = 32

// prefetchMarked loads the states of the marked entities.
func (w *World) prefetchMarked() {
	for _, m := range w.inst.Marked {
		if e, ok := stateOf(m); ok {
			prefetch.Value(e)
		}
	}
}

// prefetchValues loads what it takes to capture some dormant entities.
func (w *World) prefetchValues(batch []*entityState) {
	for _, e := range batch {
		w.Interest.Prefetch(plan.Index(e.id))
		w.Store.PrefetchEntity(plan.Index(e.id))
		w.eachColumnOf(e, prefetch.Slice)
	}
	for _, e := range batch {
		w.Store.PrefetchRow(plan.Index(e.id))
		w.eachColumnOf(e, func(values []*schema.Value) { prefetch.Value(values[0]) })
	}
}

// eachColumnOf visits an entity's place in the column of each component that observers are sent.
func (w *World) eachColumnOf(e *entityState, visit func([]*schema.Value)) {
	archetype, row := column.Archetype(e.entry), column.Row(e.entry)
	members := w.archetype(archetype).shapes[plan.Observer].Members
	for i := range members {
		visit(column.Read(w.inst.World, members[i].Type, archetype, row, w.pointers[:1]))
	}
}

// manyClients is from how many clients on their state leaves the cache between two snapshots.
const manyClients = 128

// prefetchOwners loads what it takes to capture those of some entities of a chunk that have an owner.
func (w *World) prefetchOwners(metas []*schema.Value, entities uint64) {
	var room [chunkSize]*Client
	owners := room[:0]
	for ; entities != 0; entities &= entities - 1 {
		m := schema.As[plan.Meta](metas[bits.TrailingZeros64(entities)])
		if e, ok := stateOf(m); ok && m.Owner != 0 && w.clients[m.Owner] != nil {
			owners = append(owners, w.clients[m.Owner])
			prefetch.Value(e)
			prefetch.Value(&owners[len(owners)-1].Viewer)
		}
	}
	for _, c := range owners {
		prefetch.Value(c.Uplink)
		prefetch.Value(c.Viewer)
	}
	for _, c := range owners {
		c.Uplink.PrefetchStreams()
	}
}
