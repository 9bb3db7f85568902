package interp

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/attach"
)

// attachState is what a component needs if it is a pose or a seat of systems.Attach. A pose whose entity has a seat is shown
// after all other components: only then is it known whether the shown seat names a parent, and where that is shown.
type attachState struct {
	shownParent    donburi.Entity // of a pose: the one that the last frame derived it from, or null
	seatParent     donburi.Entity // of a seat that runs locally: the one that it named at the last tick
	hasSeat        bool           // of a pose: its entity has a seat for it
	tickTeleported bool           // of a pose: a tick has teleported it since the last frame
}

// findSeated returns the display state of an entity that has a seat, and of one of its poses. The latter may be nil.
func (ip *Interpolator) findSeated(entry *donburi.Entry, pose *plan.ComponentSpec) (*EntityInterp, *componentInterp) {
	if e := ip.posed[entry]; e != nil && e.RefreshBinding() {
		return e, e.component(pose)
	}
	return nil, nil
}

// SolveAttachments is [attach.Solver.Solve] for a client, which must later restore the server's values.
// While systems are off, it leaves the world as the server sent it, so that the two can be compared.
func (ip *Interpolator) SolveAttachments() {
	if ip.inst.SystemsOff {
		return
	}
	ip.solver.Walk(attach.InWorld, func(entry *donburi.Entry, pose *plan.ComponentSpec, parent donburi.Entity) {
		if parent == donburi.Null {
			return
		}
		if e, c := ip.findSeated(entry, pose); c != nil && !c.runsLocally {
			c.overwritten, c.atRest = true, false
			ip.markOverwritten(e)
		}
		pose.NotifyApplied(entry)
	})
}

// shownSeat is the [attach.SeatSource] of a frame. A pose attaches and detaches at the time
// at which it is itself shown, past or present, even if its seat is shown at the other.
func (ip *Interpolator) shownSeat(entry *donburi.Entry, seat, pose *plan.ComponentSpec) *schema.Value {
	shown, meta := seat.ValueIn(entry), plan.MetaOf(entry)
	atPoseTime := shown
	switch {
	case ip.inst.SystemsOff: // nothing is attached
		atPoseTime = ip.inst.SeatScratch.Of(seat.Component)
		seat.Reset(atPoseTime)
	case meta == nil || meta.RunsLocally(seat): // the world's value holds
	case meta.RunsLocally(pose) || pose.ShowsNewest || pose.Latest: // the pose is in the present
		atPoseTime = attach.Confirmed(entry, seat, pose)
	case seat.ShowsNewest || seat.Latest: // the pose is in the past, and the seat is not
		if e := ip.posed[entry]; e != nil && e.count > 0 {
			if m := e.at(e.current).member(seat.Component); m != nil {
				atPoseTime = ip.decode(e.at(e.current), m, 0)
			}
		}
	}
	if seat.Parent(atPoseTime) != seat.Parent(shown) {
		return atPoseTime
	}
	return shown
}

// showSeated shows a pose whose entity has a seat. With a parent, the value that the solver
// has just derived is its raw value; without one, it is shown in its own display mode.
func (ip *Interpolator) showSeated(entry *donburi.Entry, pose *plan.ComponentSpec, parent donburi.Entity) {
	if meta := plan.MetaOf(entry); parent != donburi.Null && meta != nil && meta.Mine() {
		ip.markCarrier(entry, pose)
	}
	e, c := ip.findSeated(entry, pose)
	if c == nil {
		return
	}
	c.setShownParent(e, parent)
	if parent == donburi.Null {
		ip.showComponent(e, c)
		return
	}
	value := c.ValueIn(entry)
	c.raw.read(c.Floats, value)
	ip.setShown(e, c)
	c.write(e, value)
	c.shown.read(c.Floats, value)
	if !c.runsLocally {
		ip.markOverwritten(e)
	}
}

// setShownParent starts a transition if a pose's parent is not the last frame's, unless the change comes with a teleport.
func (c *componentInterp) setShownParent(e *EntityInterp, parent donburi.Entity) {
	teleported := c.tickTeleported || c.sampleTeleported(e)
	c.tickTeleported = false
	if parent == c.shownParent {
		return
	}
	c.changeSource(teleported)
	c.shownParent, c.target, c.guess = parent, target{}, nil
	if c.runsLocally {
		copy(c.from, c.to) // one of the two ticks may be from before the change
	}
}

// sampleTeleported reports whether a component that is shown from samples has passed a teleport since the last frame.
func (c *componentInterp) sampleTeleported(e *EntityInterp) bool {
	switch {
	case c.runsLocally || e.count == 0:
		return false
	case c.ShowsNewest:
		return e.teleportedSince(e.lastFrame.newest, e.count-1)
	}
	return e.teleportedSince(e.lastFrame.current, e.current)
}

// trackSeatParent keeps the floats of a seat that runs locally from blending between two parents.
func (c *componentInterp) trackSeatParent(value *schema.Value) {
	if len(c.Attachments) > 0 && c.seatParent != c.Parent(value) {
		c.seatParent, c.skipBlend = c.Parent(value), true
	}
}

// changesParent reports whether a component jumps between two samples: a seat to another parent, or a pose onto a new one.
func (s *Sampler) changesParent(a, b *sample, spec *plan.ComponentSpec) bool {
	parent := func(in *sample, seat *plan.Component) donburi.Entity {
		if m := in.member(seat); m != nil && len(m.Attachments) > 0 {
			return m.Parent(s.decode(in, m, 0))
		}
		return donburi.Null
	}
	for _, seat := range spec.Seats {
		if next := parent(b, seat); next != donburi.Null && next != parent(a, seat) {
			return true
		}
	}
	return len(spec.Attachments) > 0 && parent(a, spec.Component) != parent(b, spec.Component)
}
