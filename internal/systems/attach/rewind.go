package attach

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// rewinder works out what one player had on screen.
type rewinder struct {
	inst   *plan.Instance
	viewer *plan.Meta
}

// Recall turns the present value of an entity's component into the one that a viewer saw at this tick's input.
// It reports false if the entity had not appeared there yet.
func Recall(inst *plan.Instance, viewer *plan.Meta, e *donburi.Entry, c *plan.Component, value *schema.Value) bool {
	s := rewinder{inst, viewer}
	spec := KindOf(inst, e).Specs[c.Index]
	if !s.past(e, spec, spec, value) {
		return false
	}
	if len(c.Seats) > 0 && spec.RewindWindow > 0 && Depth(inst, e, c, s.seat) > 0 {
		s.derive(e, spec, value)
	}
	return true
}

// past recalls a part from as long ago as the viewer saw a pose.
func (s rewinder) past(e *donburi.Entry, spec, pose *plan.ComponentSpec, value *schema.Value) bool {
	inst, m := s.inst, plan.MetaOf(e)
	lag := min(s.viewer.ViewLag, inst.Ticks(pose.RewindWindow))
	if m == nil || m.Owner == s.viewer.Owner || lag == 0 || !inst.IsServer && m.RunsLocally(pose) {
		return true
	}
	return inst.Driver.Recall(m, spec, float64(inst.Pass.Tick)-lag, value)
}

func (s rewinder) seat(e *donburi.Entry, seat, pose *plan.ComponentSpec) *schema.Value {
	value := s.inst.SeatScratch.Of(seat.Component)
	seat.Copy(value, seat.ValueIn(e))
	s.past(e, seat, pose, value)
	return value
}

// derive replaces a pose's own past with what its parent's gives, if that has one. The chain must have an end.
func (s rewinder) derive(e *donburi.Entry, pose *plan.ComponentSpec, value *schema.Value) {
	parent := Find(s.inst, e, pose.Component, s.seat).Parent
	if parent == nil {
		return
	}
	above, placed := KindOf(s.inst, parent).Specs[pose.Index], s.inst.PoseScratch.Of(pose.Component)
	if pose.Copy(placed, pose.ValueIn(parent)); above.RewindWindow == 0 || !s.past(parent, above, above, placed) {
		return
	}
	Assign(pose, value, placed)
	s.derive(parent, above, value)
	link := Find(s.inst, e, pose.Component, s.seat) // the parent's seat has taken the place of this one
	link.Place(placed, value, link.Seat)
	Assign(pose, value, placed)
}
