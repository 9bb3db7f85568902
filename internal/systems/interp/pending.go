package interp

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/column"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// PendingComponents holds an entity's additions and removals of components that the render tick has yet to reach.
// Systems see the set of components that the server last sent, so each frame undoes them, and the next Update redoes them.
type PendingComponents struct {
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
func (p *PendingComponents) KeepRemoved(entry *donburi.Entry, c *plan.Component) {
	p.removed = slices.DeleteFunc(p.removed, func(d detachedComponent) bool { return d.Component == c })
	p.removed = append(p.removed, detachedComponent{c, c.ValueIn(entry)})
}

// followsRenderTick reports whether a member is added and removed on screen at the render tick, not on arrival.
func followsRenderTick(m *plan.Member) bool {
	return m.Usage == plan.Received && !m.Latest && !m.ShowsNewest
}

// Backdate gives an entry, which has the components of the newest layout, those of an older one.
func (p *PendingComponents) Backdate(entry *donburi.Entry, old, newest *plan.Layout) {
	for _, d := range p.removed {
		if m := old.Find(d.Component); m != nil && followsRenderTick(m) && !entry.HasComponent(d.Type) {
			column.Add(entry, d.Type, d.value)
			p.reinstated = append(p.reinstated, d)
		}
	}
	for i := range newest.Members {
		if m := &newest.Members[i]; isWithheld(m, old) && entry.HasComponent(m.Type) {
			p.withheld = append(p.withheld, detachedComponent{m.Component, m.ValueIn(entry)})
			entry.RemoveComponent(m.Type)
		}
	}
}

// isWithheld reports whether a member is kept off its entity while an older layout is shown.
func isWithheld(m *plan.Member, old *plan.Layout) bool {
	return followsRenderTick(m) && old.Find(m.Component) == nil
}

// Restore undoes Backdate, if that has been called.
func (p *PendingComponents) Restore(entry *donburi.Entry) {
	for _, d := range p.withheld {
		column.Add(entry, d.Type, d.value)
	}
	for _, d := range p.reinstated {
		entry.RemoveComponent(d.Type)
	}
	p.withheld, p.reinstated = p.withheld[:0], p.reinstated[:0]
}

// backdate gives an entity the set of components of the sample that is shown.
func (ip *Interpolator) backdate(e *EntityInterp, shown *sample) {
	old, newest := shown.Layout, e.last().Layout
	predicted := e.meta.Predicted || old.Predicted // it has been shown ahead, and must not go back to the past
	observedThroughout := newest.Role == plan.Observer && old.Role == plan.Observer && shown.Tick >= e.roleChangedAt
	if predicted || !observedThroughout || old.Kind != newest.Kind || !old.Interpolated && !newest.Interpolated {
		return
	}
	for _, c := range e.components {
		if m := newest.Find(c.Component); m != nil && isWithheld(m, old) {
			ip.restoreNewest(e, c)
		}
	}
	ip.inst.ReserveArchetypes()
	e.Pending.Backdate(e.entry, old, newest)
	ip.backdated = append(ip.backdated, e)
	e.RefreshBinding()
}

func (ip *Interpolator) undoBackdating() {
	for _, e := range ip.backdated {
		e.Pending.Restore(e.entry)
	}
	clear(ip.backdated)
	ip.backdated = ip.backdated[:0]
}
