package interp

import (
	"math"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

const (
	// The shares by which a component may be shown moving slower or faster than it does, to close a gap.
	maxSlowdown, maxSpeedup = 0.75, 0.5

	trailSeconds     = 0.5  // how far behind the newest sample a smoothed or chased value may be
	speedHalfLife    = 0.1  // the seconds in which a float's measured speed halves once it stands still
	startSeconds     = 0.05 // the longest that a local or attached value takes to begin moving
	sampleGapSeconds = 0.12 // the same for one that waits for a sample, beyond the time between two
)

// transition hides a change of a component's source: its display mode, whether it runs locally, or its parent.
//
// Sources show different times, up to a round trip and more apart. To fade that gap like a correction would be a leap
// or a step back. So each float closes its gap by a share of its own motion, and only what motion cannot explain fades.
type transition struct {
	gap    vector  // a displacement from the new source's value to what is shown
	last   vector  // the new source's value in the last frame
	step   vector  // scratch: its displacement since then
	excess vector  // the part of the gap that motion could not explain in the last frame
	speed  vector  // of each float, per second: the highest of late
	wait   float64 // seconds until a float that stands still is taken to have stopped
	maxLag float64 // the most seconds of motion that the gap can still stand for
	endsIn float64 // seconds until what is left of the gap is dropped
}

// changeSource has the next frame start a transition from what the last one showed.
func (c *componentInterp) changeSource(teleported bool) {
	c.jump()
	c.shownValid = c.shownValid && !teleported
	c.transitionDue = c.shownValid
	c.atRest = false
}

// startTransition sets the gap so that what is shown stays in place. The new source's value must be in c.raw.
func (ip *Interpolator) startTransition(c *componentInterp) {
	if c.transition == nil {
		n := len(c.Floats)
		space := make(vector, 5*n)
		c.transition = &transition{gap: space[:n], last: space[n : 2*n], step: space[2*n : 3*n], excess: space[3*n : 4*n], speed: space[4*n:]}
	}
	t := c.transition
	t.gap.setDifference(c.Floats, c.shown, c.raw)
	copy(t.last, c.raw)
	clear(t.speed)
	clear(t.excess)

	lead := max(ip.frame.PredictedTick-ip.frame.RenderTick, 0) / float64(ip.plan.TickRate)
	t.maxLag = lead + trailSeconds
	t.wait = ip.secondsUntilMoving(c, lead)
	t.endsIn = t.wait + t.maxLag/maxSpeedup + fadeHalfLives*c.halfLife()
	c.transitionDue, c.inTransition = false, true
	if c.runsLocally && c.Authority == plan.ClientAuthoritative && c.shownParent == donburi.Null {
		ip.limitTakeoverGap(c)
	}
}

// secondsUntilMoving returns how long a new source may take to get up to speed. Lead is in seconds too.
func (ip *Interpolator) secondsUntilMoving(c *componentInterp, lead float64) float64 {
	if c.runsLocally || c.shownParent != donburi.Null {
		return startSeconds
	}
	seconds := sampleGapSeconds + float64(max(c.SendEvery, 1))/float64(ip.plan.SendRate)
	if c.ShowsNewest {
		seconds += c.halfLife()
	}
	if c.Authority == plan.ClientAuthoritative {
		seconds += lead // nobody moves it until its next owner has heard
	}
	return seconds
}

// sourceWaits reports whether a source stands still for lack of snapshots, or is known to move on.
// It has not stopped, so its transition waits too. The source's value must be in c.shown.
func (ip *Interpolator) sourceWaits(e *EntityInterp, c *componentInterp) bool {
	if c.runsLocally || !slices.Equal(c.shown, c.transition.last) {
		return false
	}
	return ip.renderTickWaits || !c.ShowsNewest && e.upcomingChanges&c.laneMask != 0
}

// addGap adds the transition's gap to what is shown, unless it counts as a teleport. The gap of a fast entity can
// be long without being one, so only its excess is judged. That of a rider who boards is a true distance.
func (c *componentInterp) addGap() {
	t := c.transition
	t.gap.clearRanges(c.Stepped)
	if c.tooFar(t.excess) || c.shownParent != donburi.Null && c.tooFar(t.gap) {
		c.inTransition = false
		return
	}
	c.shown.displace(c.Floats, t.gap, 1)
}

// advance closes the gap by one frame, in which the new source has come to a value. It reports whether any is left.
func (t *transition) advance(floats []plan.Float, value vector, seconds, halfLife float64) bool {
	if seconds <= 0 {
		return true
	}
	t.step.setDifference(floats, value, t.last)
	copy(t.last, value)
	t.wait -= seconds
	t.endsIn -= seconds
	if t.wait <= 0 {
		t.maxLag = max(t.maxLag-maxSpeedup*seconds, 0)
	}
	faded, slowed := math.Exp2(-seconds/halfLife), math.Exp2(-seconds/speedHalfLife)
	for i, gap := range t.gap {
		size, step := math.Abs(gap), math.Abs(t.step[i])
		t.speed[i] = max(t.speed[i]*slowed, step/seconds)
		if t.wait <= 0 {
			t.excess[i] = max(size-t.speed[i]*t.maxLag, 0)
			size -= t.excess[i] * (1 - faded)
		}
		if gap*t.step[i] > 0 { // what is shown is ahead
			size -= maxSlowdown * step
		} else {
			size -= maxSpeedup * step
		}
		t.gap[i] = math.Copysign(max(size, 0), gap)
	}
	return t.endsIn > 0 && t.gap.length() > 0
}
