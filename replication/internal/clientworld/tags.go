package clientworld

import (
	"slices"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/interp"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
)

// This file lets an entity stay in the columns when it gains or loses tags: components that add nothing to its row.

// tagChange is a member's change of tags that the render tick has yet to reach. A member has at most one.
type tagChange struct {
	replica  *replica
	old      *snapshot.Shape
	snapshot int64 // the first with the replica's present shape
	pending  interp.PendingComponents
}

// canChangeTags reports whether a member can be given another header without leaving the columns.
func (r *replica) canChangeTags(next snapshot.EntityHeader) bool {
	if r.entry == nil || r.tagChange != nil || !r.SharesRowsWith(next) {
		return false
	}
	isPlain := func(s *snapshot.Shape) bool { return !s.Predicted && !s.PredictedByAll && !s.LagCompensated }
	return next.Shape.Role == plan.Observer && isPlain(r.Shape) && isPlain(next.Shape) && fitsColumns(next.Shape)
}

// changeTags gives a member the shape of a header for which canChangeTags holds.
func (c *columns) changeTags(r *replica, shape *snapshot.Shape, at int64) {
	old := r.Shape
	if old.Interpolated {
		r.tagChange = &tagChange{replica: r, old: old, snapshot: at}
		c.tagChanges = append(c.tagChanges, r.tagChange)
		for _, m := range old.Members {
			if shape.Find(m.Component) == nil && r.entry.HasComponent(m.Type) {
				r.tagChange.pending.KeepRemoved(r.entry, m.Component)
			}
		}
	}
	r.Shape, r.archetype = shape, -1
	r.applyRow()
	c.place(r)
	c.world.Events.findChanges(r, old, r.row, r.row)
}

// layoutAt returns the layout that a member had at a snapshot, as far as that is still to be shown.
func (r *replica) layoutAt(snapshot int64) *plan.Layout {
	if r.tagChange != nil && snapshot < r.tagChange.snapshot {
		return &r.tagChange.old.Layout
	}
	return &r.Shape.Layout
}

// backdateTags gives the members their tags as of the last frame's render tick.
func (c *columns) backdateTags() {
	c.tagChanges = slices.DeleteFunc(c.tagChanges, func(change *tagChange) bool {
		r := change.replica
		if r.tagChange == change && c.tickOf(change.snapshot) <= c.frame.RenderTick {
			r.tagChange = nil
		}
		return r.tagChange != change
	})
	for _, change := range c.tagChanges {
		c.world.inst.ReserveArchetypes()
		change.pending.Backdate(change.replica.entry, &change.old.Layout, &change.replica.Shape.Layout)
	}
}

// restoreTags gives the members their newest tags again.
func (c *columns) restoreTags() {
	for _, change := range c.tagChanges {
		if r := change.replica; r.tagChange == change {
			change.pending.Restore(r.entry)
		}
	}
}
