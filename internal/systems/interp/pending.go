package interp

import (
	"slices"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/column"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// pendingComponents holds an entity's additions and removals of components that the render tick has yet to reach.
// Systems see the set of components that the server last sent, so each frame undoes them, and the next Update redoes them.
type pendingComponents struct {
	removed    []detachedComponent // by the server, but still in samples that are to be shown
	reinstated []detachedComponent // those of removed that are back on the entity for this frame
	withheld   []detachedComponent // added by the server, but off the entity for this frame
}

// detachedComponent keeps a component's own storage while it is off its entity, so that its local fields survive.
type detachedComponent struct {
	*plan.Component
	value *schema.Value
}

// KeepRemoved must be called before a component is removed, so that it can be shown until the render tick reaches the removal.
func (e *EntityInterp) KeepRemoved(c *plan.Component) {
	if e.entry != nil {
		e.removed = slices.DeleteFunc(e.removed, func(d detachedComponent) bool { return d.Component == c })
		e.removed = append(e.removed, detachedComponent{c, c.ValueIn(e.entry)})
	}
}

// followsRenderTick reports whether a member is added and removed on screen at the render tick, not on arrival.
func followsRenderTick(m *plan.Member) bool {
	return m.Usage == plan.Received && !m.Latest && !m.ShowsNewest
}

// backdate gives an entity the set of components of the sample that is shown.
func (ip *Interpolator) backdate(e *EntityInterp, shown *sample) {
	old, newest := shown.Layout, e.last().Layout
	predicted := e.meta.Predicted || old.Predicted // it has been shown ahead, and must not go back to the past
	observedThroughout := newest.Role == plan.Observer && old.Role == plan.Observer && shown.Tick >= e.roleChangedAt
	if predicted || !observedThroughout || old.Kind != newest.Kind || !old.Interpolated && !newest.Interpolated {
		return
	}
	ip.inst.ReserveArchetypes()
	for _, d := range e.removed {
		if m := old.Find(d.Component); m != nil && followsRenderTick(m) && !e.entry.HasComponent(d.Type) {
			column.Add(e.entry, d.Type, d.value)
			e.reinstated = append(e.reinstated, d)
		}
	}
	for i := range newest.Members {
		if m := &newest.Members[i]; followsRenderTick(m) && old.Find(m.Component) == nil && e.entry.HasComponent(m.Type) {
			if c := e.component(m.ComponentSpec); c != nil {
				ip.restoreNewest(e, c)
			}
			e.withheld = append(e.withheld, detachedComponent{m.Component, m.ValueIn(e.entry)})
			e.entry.RemoveComponent(m.Type)
		}
	}
	ip.backdated = append(ip.backdated, e)
	e.RefreshBinding()
}

func (ip *Interpolator) undoBackdating() {
	for _, e := range ip.backdated {
		for _, d := range e.withheld {
			column.Add(e.entry, d.Type, d.value)
		}
		for _, d := range e.reinstated {
			e.entry.RemoveComponent(d.Type)
		}
		e.withheld, e.reinstated = e.withheld[:0], e.reinstated[:0]
	}
	clear(ip.backdated)
	ip.backdated = ip.backdated[:0]
}
