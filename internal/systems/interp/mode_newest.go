package interp

import (
	"math"
	"slices"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// target is the value that a ShowsNewest component follows. Its floats are in the component's from and fromVelocity.
type target struct {
	sampleSerial uint32  // of the newest sample that has been looked at; 0 until there is one
	tick         float64 // of the sample that first had the value
	period       float64 // the ticks until the next value, if it keeps moving
	stopped      bool    // it is not extrapolated: the entity has stopped, or its samples have

	shownAtChange vector // the raw value plus the offset when the target last changed, if the component has Blends
}

// showNewest shows the newest sample, extrapolated, smoothed or chased. Smoothing is the fade of each change of target.
func (ip *Interpolator) showNewest(e *EntityInterp, c *componentInterp) (active bool) {
	m := e.last().member(c.Component)
	if m == nil {
		return false
	}
	ip.extrapolate(c, c.to)
	copy(c.raw, c.to)
	if c.target.sampleSerial != e.last().serial || c.target.stopped != ip.stopsExtrapolating(e, c) {
		ip.retarget(e, c, m)
	}
	c.fade(ip.frame.Seconds)
	ip.smoothCustomFloats(e, c)
	ip.chase(e, c)
	ip.setShown(e, c)
	if c.showsRaw() && c.target.stopped && c.Constrain == nil {
		ip.restoreNewest(e, c)
		return false
	}
	value := c.ValueIn(e.entry)
	c.write(e, value)
	c.constrain(e, value)
	return true
}

// ticksBetweenChanges returns how often a component in motion changes in an entity's samples.
func (ip *Interpolator) ticksBetweenChanges(e *EntityInterp, c *componentInterp) float64 {
	snapshots := int64(1)
	if e.meta.Role() == plan.Observer {
		snapshots = max(c.SendEvery, 1)
	}
	return float64(snapshots*int64(ip.plan.TickRate)) / float64(ip.plan.SendRate)
}

func (ip *Interpolator) stopsExtrapolating(e *EntityInterp, c *componentInterp) bool {
	limit := 0.0
	for _, motion := range c.Motions {
		limit = max(limit, ip.plan.Ticks(motion.Limit))
	}
	if limit == 0 {
		return true
	}
	unchangedUntil := e.last().heldUntil
	if !ip.frame.BudgetLimited { // otherwise it may merely have been left out
		unchangedUntil = max(unchangedUntil, ip.frame.SettledTick)
	}
	unchangedFor := unchangedUntil - c.target.tick
	// Once it has extrapolated for the limit, it holds for one more limit, and then goes back to the last sample.
	return unchangedFor >= math.Floor(c.target.period) || ip.frame.ServerTick > c.target.tick+2*limit
}

// extrapolate sets out to the target, moved on by its velocity to the present.
func (ip *Interpolator) extrapolate(c *componentInterp, out vector) {
	copy(out, c.from)
	if c.target.stopped {
		return
	}
	for _, motion := range c.Motions {
		r := motion.Position
		seconds := min((ip.frame.ServerTick-c.target.tick)/float64(ip.plan.TickRate), motion.Limit.Seconds())
		out.in(r).displace(c.Floats[r.From:r.To], c.fromVelocity.in(r), seconds)
	}
}

// retarget follows the newest sample, and sets the raw value from it. The old target's value for this frame must be in c.to.
func (ip *Interpolator) retarget(e *EntityInterp, c *componentInterp, m *plan.Member) {
	t, last := &c.target, e.last()
	old := c.raw
	copy(old, c.from)
	ip.decodeFloats(last, m, c.ComponentSpec, c.from, c.fromVelocity)
	first := t.sampleSerial == 0
	teleported := !first && e.teleportedSince(t.sampleSerial, e.count-1)
	moved := !first && !slices.Equal(old, c.from) // otherwise the sample is for another of the entity's components
	if moved && len(c.Chases) > 0 {
		c.measureSpeeds(old, c.from, c.target.ticksOfTravel(e)/float64(ip.plan.TickRate))
	}
	if first || moved {
		t.tick, t.period = last.Tick, ip.ticksBetweenChanges(e, c)
	}
	t.sampleSerial = last.serial
	t.stopped = ip.stopsExtrapolating(e, c)
	ip.extrapolate(c, c.raw)
	switch {
	case teleported:
		c.jump()
		c.shownValid = false
	case !first && !slices.Equal(c.to, c.raw):
		if len(c.Blends) > 0 {
			t.shownAtChange = append(t.shownAtChange[:0], c.to...)
			t.shownAtChange.displace(c.Floats, c.offset, 1)
		}
		c.absorbJump(c.to, c.raw)
	}
}

// ticksOfTravel returns how long a component took from the target to its value in the newest sample.
func (t *target) ticksOfTravel(e *EntityInterp) float64 {
	last := e.last()
	ticks := last.Tick - t.tick
	if previous := e.at(max(e.count-2, 0)); previous.serial == t.sampleSerial { // it may have rested meanwhile
		ticks = min(ticks, max(last.Tick-previous.heldUntil, t.period))
	}
	return ticks
}
