package interp

import (
	"slices"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/column"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Systems see the components that the server last said an entity has. While the shown time has yet
// to reach an addition or a removal, each frame undoes it, and the next Update redoes it.

// outfit is an actor's components that are one way for systems and another on screen.
type outfit struct {
	shed  []garment // removed, but still in samples to be shown
	early []garment // added, but taken off for this frame
	late  []garment // of shed, put back on for this frame
}

// garment is a component's own storage, so that its local fields last.
type garment struct {
	*plan.Component
	value *schema.Value
}

// Shed takes note that a component is about to be removed, so that it can be shown until the time of that.
func (a *Actor) Shed(c *plan.Component) {
	if a.entry != nil {
		a.shed = append(slices.DeleteFunc(a.shed, func(g garment) bool { return g.Component == c }), garment{c, c.ValueIn(a.entry)})
	}
}

// waits reports whether a member comes and goes at the shown time.
func waits(m *plan.Member) bool { return m.Use == plan.Shown && !m.Latest && !m.Follows }

// backdate gives an entity the components of the sample that is shown.
func (s *Stage) backdate(a *Actor, at *sample) {
	was, is := at.Layout, a.last().Layout
	// What was predicted has been shown ahead, and must not go back to the past.
	if a.meta.Predicted || was.Predicts || is.Role != plan.Observer || was.Role != is.Role || was.Kind != is.Kind || at.Tick < a.turnedAt ||
		!was.Interpolates && !is.Interpolates {
		return
	}
	s.site.Mend()
	for _, g := range a.shed {
		if m := was.Find(g.Component); m != nil && waits(m) && !a.entry.HasComponent(g.Type) {
			column.Add(a.entry, g.Type, g.value)
			a.late = append(a.late, g)
		}
	}
	for i := range is.Members {
		if m := &is.Members[i]; waits(m) && was.Find(m.Component) == nil && a.entry.HasComponent(m.Type) {
			if at := slices.IndexFunc(a.poses, func(p *pose) bool { return p.Part == m.Part }); at >= 0 {
				s.replace(a, a.poses[at])
			}
			a.early = append(a.early, garment{m.Component, m.ValueIn(a.entry)})
			a.entry.RemoveComponent(m.Type)
		}
	}
	s.backdated = append(s.backdated, a)
	a.present()
}

// update undoes backdate.
func (s *Stage) update() {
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
