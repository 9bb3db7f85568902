package attach

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Sight works out what a player had on screen. The zero value is ready.
type Sight struct {
	site          *plan.Site
	viewer        *plan.Meta
	seats, placed Values
}

// Recall turns the present value of an entity's component into the one that a viewer saw at this tick's input.
// It reports false if the entity had not appeared there yet.
func (s *Sight) Recall(site *plan.Site, viewer *plan.Meta, e *donburi.Entry, c *plan.Component, value *schema.Value) bool {
	s.site, s.viewer = site, viewer
	part := KindOf(site, e).Parts[c.Index]
	if !s.past(e, part, part, value) {
		return false
	}
	if len(c.Seats) > 0 && part.Rewind > 0 && Depth(site, e, c, s.seat) > 0 {
		s.derive(e, part, value)
	}
	return true
}

// past recalls a part from as long ago as the viewer saw a pose.
func (s *Sight) past(e *donburi.Entry, part, pose *plan.Part, value *schema.Value) bool {
	site, m := s.site, plan.MetaOf(e)
	lag := min(s.viewer.Lag, site.Ticks(pose.Rewind))
	if m == nil || m.Owner == s.viewer.Owner || lag == 0 || !site.IsServer && m.Runs(pose) {
		return true
	}
	return site.Driver.Recall(m, part, float64(site.Step.Tick)-lag, value)
}

func (s *Sight) seat(e *donburi.Entry, seat, pose *plan.Part) *schema.Value {
	value := s.seats.Of(seat.Component)
	seat.Copy(value, seat.ValueIn(e))
	s.past(e, seat, pose, value)
	return value
}

// derive replaces a pose's own past with what its parent's gives, if that has one. The chain must have an end.
func (s *Sight) derive(e *donburi.Entry, pose *plan.Part, value *schema.Value) {
	parent := Find(s.site, e, pose.Component, s.seat).Parent
	if parent == nil {
		return
	}
	above, placed := KindOf(s.site, parent).Parts[pose.Index], s.placed.Of(pose.Component)
	if pose.Copy(placed, pose.ValueIn(parent)); above.Rewind == 0 || !s.past(parent, above, above, placed) {
		return
	}
	Assign(pose, value, placed)
	s.derive(parent, above, value)
	link := Find(s.site, e, pose.Component, s.seat) // the parent's seat has taken the place of this one
	link.Place(placed, value, link.Seat)
	Assign(pose, value, placed)
}
