package interp

import (
	"math"
	"slices"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// chaseCatchUp is the time, in seconds, in which a chase that has fallen behind aims to close its gap.
const chaseCatchUp = 0.5

// activeChases returns the positions that systems.Chase applies to. While a component runs
// locally it does so only if that is dead-reckoned: what a player controls must respond at once.
func (c *componentInterp) activeChases() []plan.Chase {
	if c.runsLocally && c.Simulate == nil {
		return nil
	}
	return c.Chases
}

// isChased reports whether the ith float is part of such a position.
func (c *componentInterp) isChased(i int) bool {
	return slices.ContainsFunc(c.activeChases(), func(chase plan.Chase) bool { return chase.Position.From <= i && i < chase.Position.To })
}

// measureSpeeds takes the speed of each chased position that has moved between two values.
func (c *componentInterp) measureSpeeds(from, to vector, seconds float64) {
	for i, chase := range c.activeChases() {
		if moved := distance(c.Floats, chase.Position, from, to); moved > 0 && seconds > 0 {
			c.chaseSpeeds[i] = moved / seconds
		}
	}
}

// chase sets the offset of each chased position to what is left of its way to raw, after one frame's travel.
func (ip *Interpolator) chase(e *EntityInterp, c *componentInterp) {
	from := c.shown
	if c.inTransition {
		from = c.transition.last
	}
	seconds := ip.frame.Seconds * ip.inst.Pace.RateAt(int64(ip.frame.ServerTick)) // speeds are in the game's time
	for i, chase := range c.activeChases() {
		r := chase.Position
		offset := c.offset.in(r)
		if !c.shownValid || c.transitionDue {
			clear(offset)
			continue
		}
		offset.updateDifference(c.Floats[r.From:r.To], from.in(r), c.raw.in(r))
		speed := c.chaseSpeeds[i]
		if chase.Speed != nil {
			speed = math.Abs(float64(chase.Speed(e.entry)))
		}
		gap := offset.length()
		if travel := max(speed, chase.MinSpeed, gap/chaseCatchUp) * seconds; !(gap > travel) || c.tooFar(c.offset) {
			clear(offset) // also if the speed is NaN
		} else {
			offset.scale(1 - travel/gap)
			c.keepOffset()
		}
	}
}

// keepOffset has an offset that a step has set shown in this frame, and keeps the component from coming to rest.
func (c *componentInterp) keepOffset() { c.fadeLeft = max(c.fadeLeft, math.SmallestNonzeroFloat64) }
