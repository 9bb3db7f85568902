package interp

import (
	"slices"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/column"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Systems see the components that the server last said an entity has. While the shown time has yet
// to reach an addition or a removal, each frame undoes it, and the next Update redoes it.

// pendingComponents is an actor's components that are one way for systems and another on screen.
type pendingComponents struct {
	shed  []detachedComponent // removed, but still in samples to be shown
	early []detachedComponent // added, but taken off for this frame
	late  []detachedComponent // of shed, put back on for this frame
}

// detachedComponent is a component's own storage, so that its local fields last.
type detachedComponent struct {
	*plan.Component
	value *schema.Value
}

// KeepRemoved takes note that a component is about to be removed, so that it can be shown until the time of that.
func (a *EntityInterp) KeepRemoved(c *plan.Component) {
	if a.entry != nil {
		a.shed = append(slices.DeleteFunc(a.shed, func(g detachedComponent) bool { return g.Component == c }), detachedComponent{c, c.ValueIn(a.entry)})
	}
}

// waits reports whether a member comes and goes at the shown time.
func waits(m *plan.Member) bool { return m.Usage == plan.Received && !m.Latest && !m.ShowsNewest }

// backdate gives an entity the components of the sample that is shown.
func (s *Interpolator) backdate(a *EntityInterp, at *sample) {
	was, is := at.Layout, a.last().Layout
	// What was predicted has been shown ahead, and must not go back to the past.
	if a.meta.Predicted || was.Predicted || is.Role != plan.Observer || was.Role != is.Role || was.Kind != is.Kind || at.Tick < a.turnedAt ||
		!was.Interpolated && !is.Interpolated {
		return
	}
	s.inst.ReserveArchetypes()
	for _, g := range a.shed {
		if m := was.Find(g.Component); m != nil && waits(m) && !a.entry.HasComponent(g.Type) {
			column.Add(a.entry, g.Type, g.value)
			a.late = append(a.late, g)
		}
	}
	for i := range is.Members {
		if m := &is.Members[i]; waits(m) && was.Find(m.Component) == nil && a.entry.HasComponent(m.Type) {
			if at := slices.IndexFunc(a.components, func(p *componentInterp) bool { return p.ComponentSpec == m.ComponentSpec }); at >= 0 {
				s.replace(a, a.components[at])
			}
			a.early = append(a.early, detachedComponent{m.Component, m.ValueIn(a.entry)})
			a.entry.RemoveComponent(m.Type)
		}
	}
	s.backdated = append(s.backdated, a)
	a.present()
}

// update undoes backdate.
func (s *Interpolator) update() {
	for _, a := range s.backdated {
		for _, g := range a.early {
			column.Add(a.entry, g.Type, g.value)
		}
		for _, g := range a.late {
			a.entry.RemoveComponent(g.Type)
		}
		a.early, a.late = a.early[:0], a.late[:0]
	}
	clear(s.backdated)
	s.backdated = s.backdated[:0]
}
