package interp

import (
	"math"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// chaseCatchUp is the time, in seconds, in which a chase that has fallen behind aims to close its gap.
const chaseCatchUp = 0.5

// target is the sample that a ShowsNewest component follows. Its floats are in the component's from and fromVelocity.
type target struct {
	sampleSerial uint32 // 0 until there is one
	tick         float64
	stopped      bool    // it is not extrapolated: the entity has stopped, or its samples have
	speed        float64 // per second, of the first chased position, between the last two samples that moved it
}

// showNewest shows the newest sample, extrapolated, smoothed or chased. Smoothing is the fade of each change of target.
func (ip *Interpolator) showNewest(e *EntityInterp, c *componentInterp) (active bool) {
	last := e.last()
	m := last.member(c.Component)
	if m == nil {
		return false
	}
	next := target{last.serial, last.Tick, ip.stopsExtrapolating(c, last), c.target.speed}
	ip.extrapolate(c, c.to)
	if next != c.target {
		ip.retarget(e, c, m, next)
	} else {
		copy(c.raw, c.to)
	}
	c.fade(ip.frame.Seconds)
	for _, chase := range c.Chases {
		ip.chase(e, c, chase)
	}
	active = c.fadeLeft > 0 || !c.target.stopped || c.Constrain != nil
	if !active {
		ip.comeToRest(e, c)
		return false
	}
	value := c.ValueIn(e.entry)
	c.write(e, value)
	c.constrain(e, value)
	return true
}

func (ip *Interpolator) stopsExtrapolating(c *componentInterp, last *sample) bool {
	limit := 0.0
	for _, motion := range c.Motions {
		limit = max(limit, ip.plan.Ticks(motion.Limit))
	}
	// Once it has extrapolated for the limit, it holds for one more limit, and then goes back to the last sample.
	return limit == 0 || max(ip.frame.SettledTick, last.heldUntil) > last.Tick || ip.frame.ServerTick > last.Tick+2*limit
}

// extrapolate sets out to the target, moved on by its velocity to the present.
func (ip *Interpolator) extrapolate(c *componentInterp, out vector) {
	copy(out, c.from)
	for _, motion := range c.Motions {
		seconds := min((ip.frame.ServerTick-c.target.tick)/float64(ip.plan.TickRate), motion.Limit.Seconds())
		for i := motion.Position.From; i < motion.Position.To && !c.target.stopped; i++ {
			out[i] += c.fromVelocity[i] * seconds
		}
	}
}

// retarget changes to the next target, and sets the raw value from it. The old target's value for this frame must be in c.to.
func (ip *Interpolator) retarget(e *EntityInterp, c *componentInterp, m *plan.Member, next target) {
	last, old := e.last(), c.target
	copy(c.raw, c.from) // the old target's floats, to measure the speed
	ip.decodeFloats(last, m, c.from, c.fromVelocity)
	if len(c.Chases) > 0 && e.count > 1 && old.sampleSerial != 0 {
		position := c.Chases[0].Position
		ticks := last.Tick - old.tick
		if previous := e.at(e.count - 2); previous.serial == old.sampleSerial {
			ticks = last.Tick - previous.heldUntil
		}
		if moved := c.from.in(position).distance(c.raw.in(position)); moved > 0 && ticks > 0 {
			next.speed = moved / ticks * float64(ip.plan.TickRate)
		}
	}
	c.target = next
	ip.extrapolate(c, c.raw)
	if old.sampleSerial != 0 {
		c.absorbJump(c.to, c.raw)
	}
	if e.teleportedSince(old.sampleSerial, e.count-1) {
		c.dropOffset()
		c.shownValid = false
	}
}

// chase replaces a position's offset with what is left of the way from shown to raw, after one frame's travel.
func (ip *Interpolator) chase(e *EntityInterp, c *componentInterp, chase plan.Chase) {
	position := chase.Position
	offset := c.offset.in(position)
	clear(offset)
	if c.shownValid {
		offset.addDifference(c.Floats[position.From:position.To], c.shown.in(position), c.raw.in(position))
	}
	speed := c.target.speed
	if chase.Speed != nil {
		speed = math.Abs(float64(chase.Speed(e.entry)))
	}
	gap := offset.length()
	if travel := max(speed, chase.MinSpeed, gap/chaseCatchUp) * ip.frame.Seconds; !(gap > travel) || c.offsetIsTeleport() {
		clear(offset) // also if the speed is NaN
	} else {
		offset.scale(1 - travel/gap)
		c.keepOffset()
	}
}

// keepOffset has an offset that a step has set shown in this frame, and keeps the component from coming to rest.
func (c *componentInterp) keepOffset() { c.fadeLeft = max(c.fadeLeft, math.SmallestNonzeroFloat64) }
