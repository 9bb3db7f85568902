package interp

import "math"

// This file is about a ClientAuthoritative component whose entity this client takes over. Between two Updates the
// game may build on the value that it reads, which makes what is shown the true value. So the transition to the
// server's newest value hides only steady motion, and nothing at all once the game is known to write in that way.

// shownMotion is how fast the floats of a component have lately moved on screen.
type shownMotion struct {
	speed vector  // per second
	gap   vector  // what was left of an earlier transition
	step  vector  // scratch
	at    float64 // the frame's ServerTick when speed was measured
}

func newShownMotion(floats int) *shownMotion {
	return &shownMotion{speed: make(vector, floats), gap: make(vector, floats), step: make(vector, floats)}
}

// measure takes a frame's c.shown. The last frame's must be in m.step.
func (m *shownMotion) measure(c *componentInterp, frame *Frame) {
	if !c.shownValid || frame.Seconds <= 0 {
		return
	}
	m.step.setDifference(c.Floats, c.shown, m.step)
	slowed := math.Exp2(-frame.Seconds / speedHalfLife)
	clear(m.gap)
	if c.inTransition {
		copy(m.gap, c.transition.gap)
	}
	for i, step := range m.step {
		m.speed[i] = max(m.speed[i]*slowed, math.Abs(step)/frame.Seconds)
	}
	m.at = frame.ServerTick
}

// limitTakeoverGap drops those parts of a new transition's gap that steady motion does not explain.
func (ip *Interpolator) limitTakeoverGap(c *componentInterp) {
	m, t := c.shownMotion, c.transition
	if ip.writtenBetweenUpdates[c.Index] {
		c.inTransition = false
		return
	}
	restSeconds := (ip.frame.ServerTick - m.at) / float64(ip.plan.TickRate)
	slowed := math.Exp2(-restSeconds / speedHalfLife)
	for i, gap := range t.gap {
		if math.Abs(gap) > math.Abs(m.gap[i])+m.speed[i]*slowed*t.maxLag {
			t.gap[i] = 0
		}
	}
}
