package clientworld

import (
	"math/bits"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/column"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/interp"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
)

// runApplier is the fast path for the commonest records. It collects entities of one shape and archetype whose
// rows lie end to end in a batch, and writes them into the world a field at a time.
type runApplier struct {
	world *World

	// The entities that have been collected and not yet written.
	selection column.Selection
	shape     *snapshot.Shape
	archetype int
	from, to  int                     // their lanes in the batch
	hot       [delta.MaxRun]*hotState // of those that were collected last
}

// updateRunShape decides whether the entity's records may take the fast path.
func (r *replica) updateRunShape() {
	r.runShape = nil
	s := r.Shape
	if s == nil || r.entry == nil || r.leaving || r.predicted != nil || s.OwnerWrites || s.DeadReckoned || len(s.Row.BlobLimits) > 0 {
		return
	}
	hasCallback := func(m plan.Member) bool { return m.OnApply != nil || r.world.Events.watches(m.Component) }
	if !slices.ContainsFunc(s.Members, hasCallback) {
		r.runShape = s
		r.world.Entities.at(r.ID).fastPath = r.hotState
	}
}

// apply takes a batch's runs. An entity that cannot take the fast path gets its record alone.
func (a *runApplier) apply(b *snapshot.Batch, tick int64) {
	for i := range b.Runs {
		run := &b.Runs[i]
		lane := int(run.Lane)
		for members := run.Members; members != 0; {
			rest := a.collect(b, run, members, lane)
			if rest == members {
				a.flush(b)
				a.world.commitRecord(b, new(run.Record(bits.TrailingZeros64(members), lane)), tick)
				rest &= rest - 1
			} else {
				a.storeRows(run, a.hot[:bits.OnesCount64(members&^rest)], delta.VectorAt(b.Rows.Lanes[lane:]), tick)
			}
			lane += bits.OnesCount64(members&^rest) * run.Shape.Format.Stride()
			members = rest
		}
	}
	a.flush(b)
}

// collect selects the first members, as long as they can take the fast path together, and returns the others.
// The first one's row starts at lane.
func (a *runApplier) collect(b *snapshot.Batch, run *snapshot.Run, members uint64, lane int) (rest uint64) {
	byIndex := a.world.Entities.byIndex
	first := byIndex[run.Indices[bits.TrailingZeros64(members)%delta.MaxRun]].fastPath
	if first == nil || first.runShape != run.Shape {
		return members
	}
	continues := a.selection.Len() > 0 && a.shape == run.Shape && a.archetype == first.archetype && a.to == lane
	if !continues || len(a.selection.Unused()) < delta.MaxRun {
		a.flush(b)
		a.shape, a.archetype, a.from = run.Shape, first.archetype, lane
	}
	rest, found := a.lookUp(byIndex, run.Indices, members)
	added := a.selection.Add(found, a.archetype)
	a.to = lane + added*run.Shape.Format.Stride()
	if added < found { // the game has changed what components an entity has
		rest = members
		for range added {
			rest &= rest - 1
		}
	}
	return rest
}

// lookUp puts the first members' entries into the selection's unused part, as long as they have its shape and archetype.
func (a *runApplier) lookUp(byIndex []indexState, indices *[delta.MaxRun]uint32, members uint64) (rest uint64, found int) {
	entries := (*[delta.MaxRun]*donburi.Entry)(a.selection.Unused())
	for ; members != 0; members &= members - 1 {
		h := byIndex[indices[bits.TrailingZeros64(members)%delta.MaxRun]].fastPath
		if h == nil || h.runShape != a.shape || h.archetype != a.archetype {
			break
		}
		found &= delta.MaxRun - 1 // changes nothing, but spares the bounds checks
		a.hot[found], entries[found] = h, h.entry
		found++
	}
	return members, found
}

// storeRows gives entities their rows, and those that are smoothed a sample.
func (a *runApplier) storeRows(run *snapshot.Run, hot []*hotState, rows *delta.Vector, tick int64) {
	shape, vectors := run.Shape, run.Shape.Format.Vectors()
	smoothed := false
	for n, h := range hot {
		h.tick = tick
		smoothed = smoothed || h.interp != nil
		if vectors == 1 {
			h.inline.Set(rows.Next(n), 1)
		} else {
			h.lanes.Set(rows.Next(n*vectors), vectors)
		}
	}
	if !smoothed {
		return
	}
	unchangedAt := float64(a.world.inst.TickOfSnapshot(run.UnchangedAt))
	for _, h := range hot {
		if h.interp != nil {
			row := delta.Row{Lanes: h.lanes.Lanes(len(shape.Row.Lanes))}
			h.interp.AddSample(interp.Sample{Layout: &shape.Layout, Row: row, Tick: float64(tick)}, unchangedAt)
			h.interp.MarkRestored()
		}
	}
}

// flush writes the collected entities' rows into the world.
func (a *runApplier) flush(b *snapshot.Batch) {
	if a.selection.Len() == 0 {
		return
	}
	for i := range a.shape.Members {
		if member := &a.shape.Members[i]; member.Usage == plan.Received && len(member.Schema.Lanes()) > 0 {
			member.Schema.ApplyLanes(&a.world.Env, a.selection.Read(member.Type), b.Rows.Lanes[a.from+member.Lane:], a.shape.Format.Stride())
		}
	}
	a.selection.Reset()
}
