package interp

const (
	delayHeadroom   = 1.15 // times the longest recent gap between samples
	maxDelaySeconds = 3
	maxDelaySlew    = 0.15 // the fraction by which an entity's own time may run fast or slow
)

// extraDelay shows an entity that the budget sends only now and then further in the past
// than others, so that it has a next sample to move toward. All times are in ticks.
type extraDelay struct {
	delay, wantedDelay float64    // behind the frame's render tick
	minRenderTick      float64    // keeps the entity's own time from running backwards
	gaps               [3]float64 // between recent samples, while it was changing; newest first
}

// renderTickOf returns the tick at which an entity's timeline is shown.
func (ip *Interpolator) renderTickOf(e *EntityInterp) float64 {
	return max(ip.frame.RenderTick-e.delay, e.minRenderTick)
}

// measureGap updates the wanted delay from the tick of a sample that is about to be added.
func (e *EntityInterp) measureGap(ip *Interpolator, tick, unchangedAt float64) {
	if e.count == 0 || tick <= e.last().Tick || !ip.frame.BudgetLimited && e.delay == 0 {
		return
	}
	e.gaps = [...]float64{tick - max(e.last().heldUntil, unchangedAt), e.gaps[0], e.gaps[1]}
	e.wantedDelay = 0
	if ip.frame.BudgetLimited {
		gap := min(delayHeadroom*max(e.gaps[0], e.gaps[1], e.gaps[2]), maxDelaySeconds*float64(ip.plan.TickRate))
		e.wantedDelay = max(gap-float64(ip.plan.TickRate)/float64(ip.plan.SendRate), 0) // the render tick allows for one snapshot
	}
	// While it waits on its last sample, its time can be set back unseen.
	if ip.renderTickOf(e) >= e.last().Tick {
		e.delay = min(e.wantedDelay, ip.frame.RenderTick-e.last().Tick)
		e.minRenderTick = e.last().Tick
	}
}

// advanceDelay moves the delay toward the wanted one, by as much as one frame allows.
func (e *EntityInterp) advanceDelay(ip *Interpolator) {
	if e.delay != e.wantedDelay {
		limit := maxDelaySlew * ip.frame.Seconds * float64(ip.plan.TickRate)
		e.delay += min(max(e.wantedDelay-e.delay, -limit), limit)
	}
	e.minRenderTick = ip.renderTickOf(e)
}
