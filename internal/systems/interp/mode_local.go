package interp

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// showLocal shows a component that this client's ticks move, between the last two of them, so that it
// is smooth at any frame rate. Their values are in c.from and c.to.
func (ip *Interpolator) showLocal(e *EntityInterp, c *componentInterp) (active bool) {
	if len(c.Floats) == 0 {
		return false
	}
	c.raw.blend(c.ComponentSpec, c.from, c.to, ip.frame.Fraction)
	for _, stepped := range c.Stepped {
		copy(c.raw.in(stepped), c.to.in(stepped))
	}
	value := c.ValueIn(e.entry)
	ip.blendCustomFloats(c.ComponentSpec, value, c.from, c.to, ip.frame.Fraction, c.raw)
	c.fade(ip.frame.Seconds)
	ip.chase(e, c)
	ip.setShown(e, c)
	c.write(e, value)
	c.constrain(e, value)
	c.shown.read(c.Floats, value) // as the component's type has rounded it
	return true
}

// eachLocal visits the components that run locally, and drops the entities without any from the list.
func (ip *Interpolator) eachLocal(visit func(*componentInterp, *EntityInterp)) {
	ip.local = slices.DeleteFunc(ip.local, func(e *EntityInterp) bool {
		found := false
		if e.RefreshBinding() {
			for _, c := range e.components {
				if c.runsLocally {
					found = true
					visit(c, e)
				}
			}
		}
		e.inLocal = found
		return !found
	})
}

// restoreLocal undoes showLocal. A float that the game has set since keeps that value, if this client may write it.
func (c *componentInterp) restoreLocal(e *EntityInterp) {
	value := c.ValueIn(e.entry)
	for i, f := range c.Floats {
		expected := c.to[i]
		if c.overwritten {
			expected = c.shown[i]
		}
		if actual := f.Get(value); actual == expected || c.Authority == plan.ServerAuthoritative || c.Simulate != nil {
			f.Set(value, c.to[i])
		} else {
			c.from[i], c.to[i], c.offset[i] = actual, actual, 0
			c.inTransition = false
			e.interpolator.writtenBetweenUpdates[c.Index] = true
		}
	}
	c.overwritten = false
}

// afterTick takes the world's value as the newer of the two ticks.
func (c *componentInterp) afterTick(e *EntityInterp) {
	value := c.ValueIn(e.entry)
	copy(c.from, c.to)
	c.to.read(c.Floats, value)
	c.trackSeatParent(value)
	if c.skipBlend || isTeleport(c.ComponentSpec, c.from, c.to) {
		copy(c.from, c.to)
		c.jump()
		c.tickTeleported = c.tickTeleported || c.skipBlend && (c.hasSeat || c.shownParent != donburi.Null)
		c.skipBlend = false
		c.shownValid = c.shownValid && len(c.activeChases()) == 0
	}
	c.measureSpeeds(c.from, c.to, 1/float64(e.interpolator.plan.TickRate))
}

// afterCorrection moves both ticks by what a replay has changed, and the offset the other way.
func (c *componentInterp) afterCorrection(e *EntityInterp) {
	ip, value := e.interpolator, c.ValueIn(e.entry)
	c.raw.read(c.Floats, value)
	if !slices.Equal(c.raw, c.to) && c.shownValid && c.shownParent == donburi.Null {
		c.absorbJump(c.to, c.raw)
	}
	change := ip.spareVector(c.ComponentSpec)
	change.setDifference(c.Floats, c.raw, c.to)
	c.from.displace(c.Floats, change, 1)
	copy(c.to, c.raw)
	c.trackSeatParent(value)
	if c.skipBlend {
		c.afterTick(e)
	}
}
