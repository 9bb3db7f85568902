package interp

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/attach"
)

const (
	minCarrierPace = 0.8  // at which a carrier's time runs on while the render tick waits
	maxLeadSeconds = 0.25 // by which it may get ahead of the render tick, or of its newest sample
)

// carrierState is for an entity that one of the player's own rides on. Other entities wait when their samples
// run out, but with a carrier the whole view would. So its time runs on, and its pose is extrapolated.
type carrierState struct {
	ridden    bool // the last frame has derived the pose of an owned entity from it
	isCarrier bool // in this frame
}

// guess is a carrier's pose beyond its newest sample.
type guess struct {
	sampleSerial   uint32 // of that sample; 0 while there is no guess
	tick           float64
	from, velocity vector // the velocity is per tick
	value          vector // scratch
}

// markCarrier notes the entity at the end of a rider's chain of parents.
func (ip *Interpolator) markCarrier(rider *donburi.Entry, pose *plan.ComponentSpec) {
	root := attach.Root(ip.inst, rider, pose.Component, ip.shownSeat)
	if ip.posed[root] == nil && ip.OnRidden != nil {
		ip.OnRidden(root)
	}
	if e := ip.posed[root]; e != nil {
		e.ridden = true
	}
}

// advanceCarrier keeps a carrier's time from standing still. Under a short budget, extraDelay provides the samples instead.
func (e *EntityInterp) advanceCarrier(ip *Interpolator) {
	e.isCarrier = e.ridden && !ip.frame.BudgetLimited
	e.ridden = false
	if e.isCarrier {
		rate := float64(ip.plan.TickRate)
		e.minRenderTick = min(e.minRenderTick+minCarrierPace*ip.frame.Seconds*rate, ip.frame.RenderTick+maxLeadSeconds*rate)
	}
}

// extrapolateCarrier replaces the raw value of a carrier's pose with a guess while its
// samples have run out, and reports whether it did. What a guess was wrong by fades.
func (ip *Interpolator) extrapolateCarrier(e *EntityInterp, c *componentInterp) bool {
	last, tick := e.last(), ip.renderTickOf(e)
	stopped := max(ip.frame.SettledTick, last.heldUntil) > last.Tick
	wanted := e.isCarrier && tick >= last.Tick && !stopped && e.count > 1
	guessed := c.guess != nil && c.guess.sampleSerial != 0
	if guessed {
		ip.evaluateGuess(c, tick, c.guess.value)
		if wanted && c.guess.sampleSerial == last.serial {
			copy(c.raw, c.guess.value)
			return true
		}
		guessed = !e.teleportedSince(c.guess.sampleSerial, e.current)
		c.guess.sampleSerial = 0
	}
	guessing := wanted && ip.startGuess(e, c)
	if guessing {
		ip.evaluateGuess(c, tick, c.raw)
	}
	if guessed {
		c.absorbJump(c.guess.value, c.raw)
	}
	return guessing
}

// startGuess takes a pose's velocity from its last two samples. It reports false if it did not travel between them.
func (ip *Interpolator) startGuess(e *EntityInterp, c *componentInterp) bool {
	iv, last := ip.spareInterval(c.ComponentSpec), e.last()
	ticks := last.Tick - e.at(e.count-2).heldUntil
	if ticks <= 0 || !ip.load(iv, &e.timeline, e.count-2, c.ComponentSpec) || !iv.blends {
		return false
	}
	if c.guess == nil {
		n := len(c.Floats)
		space := make(vector, 3*n)
		c.guess = &guess{from: space[:n], velocity: space[n : 2*n], value: space[2*n:]}
	}
	g := c.guess
	g.sampleSerial, g.tick = last.serial, last.Tick
	copy(g.from, iv.to)
	g.velocity.setDifference(c.Floats, iv.to, iv.from)
	g.velocity.scale(1 / ticks)
	g.velocity.clearRanges(c.Stepped)
	return true
}

func (ip *Interpolator) evaluateGuess(c *componentInterp, tick float64, out vector) {
	g := c.guess
	copy(out, g.from)
	out.displace(c.Floats, g.velocity, min(tick-g.tick, maxLeadSeconds*float64(ip.plan.TickRate)))
}
