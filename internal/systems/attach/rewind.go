package attach

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// rewinder works out what one player had on screen, for lag compensation.
type rewinder struct {
	inst   *plan.Instance
	viewer *plan.Meta // of the entity that has the player's input
}

// Recall turns the present value of an entity's component into the one that a viewer saw when it gave this
// tick's input. It reports false if the entity had not appeared on that screen yet.
func Recall(inst *plan.Instance, viewer *plan.Meta, e *donburi.Entry, c *plan.Component, value *schema.Value) bool {
	r := rewinder{inst, viewer}
	spec := kindOf(inst, e).Specs[c.Index]
	if !r.rewind(e, spec, spec, value) {
		return false
	}
	if len(c.Seats) > 0 && spec.RewindWindow > 0 && Depth(inst, e, c, r.pastSeat) > 0 {
		r.derive(e, spec, value)
	}
	return true
}

// rewind takes the value of spec back to the time at which the viewer saw pose, which is spec itself unless that is a seat.
// It leaves alone what the viewer saw in the present, and reports false if the entity had not appeared yet.
func (r rewinder) rewind(e *donburi.Entry, spec, pose *plan.ComponentSpec, value *schema.Value) bool {
	inst, m := r.inst, plan.MetaOf(e)
	now, window := float64(inst.Pass.Tick), inst.Ticks(pose.RewindWindow)
	if m == nil || window == 0 {
		return true
	}
	if m.Owner == r.viewer.Owner {
		// In a frame system the world holds what is on screen already.
		if r.viewer.Lags.Own > 0 && spec == pose && inst.Pass.Mode != plan.Frame {
			inst.Driver.RecallOwn(m, spec, now-min(r.viewer.Lags.Own, window), value)
		}
		return true
	}
	if r.viewer.Lags.View == 0 || !inst.IsServer && m.RunsLocally(pose) {
		return true
	}
	return inst.Driver.Recall(m, spec, now-min(r.viewer.Lags.View, window), value)
}

// pastSeat is the [SeatSource] of the values that the viewer saw.
func (r rewinder) pastSeat(e *donburi.Entry, seat, pose *plan.ComponentSpec) *schema.Value {
	value := r.inst.SeatScratch.Of(seat.Component)
	seat.Copy(value, seat.ValueIn(e))
	r.rewind(e, seat, pose, value)
	return value
}

// derive replaces a pose's own past value with one derived from its parent's past value, if the parent has one.
// The chain of parents must not be a cycle.
func (r rewinder) derive(e *donburi.Entry, pose *plan.ComponentSpec, value *schema.Value) {
	parent := findBinding(r.inst, e, pose.Component, r.pastSeat).parent
	if parent == nil {
		return
	}
	parentPose := kindOf(r.inst, parent).Specs[pose.Index]
	scratch := r.inst.PoseScratch.Of(pose.Component)
	pose.Copy(scratch, pose.ValueIn(parent))
	if parentPose.RewindWindow == 0 || !r.rewind(parent, parentPose, parentPose, scratch) {
		return
	}
	copyReplicated(pose, value, scratch)
	r.derive(parent, parentPose, value)
	// Find the binding again, since the recursion has overwritten its seat.
	b := findBinding(r.inst, e, pose.Component, r.pastSeat)
	b.Place(r.inst, scratch, value, b.seat)
	copyReplicated(pose, value, scratch)
}
