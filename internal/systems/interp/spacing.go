package interp

const (
	spacingSpare = 1.15 // of the longest recent gap
	maxSpacing   = 3    // seconds
	spacingSlew  = 0.15 // by which an entity's own time may run fast or slow
)

// spacing shows an entity that the budget sends only now and then further in the past
// than others, so that it has a next sample to move toward. All times are in ticks.
type spacing struct {
	delay, wanted float64
	floor         float64    // that its time never goes back beyond
	gaps          [3]float64 // between recent samples, while it was changing
}

func (s *Interpolator) past(a *EntityInterp) float64 { return max(s.frame.RenderTick-a.delay, a.floor) }

// space takes note of a sample's tick, before it is added.
func (a *EntityInterp) space(s *Interpolator, tick, rested float64) {
	if a.count == 0 || tick <= a.last().Tick || !s.frame.BudgetLimited && a.delay == 0 {
		return
	}
	until := max(a.last().until, rested)
	a.gaps, a.wanted = [...]float64{tick - until, a.gaps[0], a.gaps[1]}, 0
	if s.frame.BudgetLimited {
		a.wanted = min(spacingSpare*max(a.gaps[0], a.gaps[1], a.gaps[2]), maxSpacing*float64(s.plan.TickRate))
		a.wanted = max(a.wanted-float64(s.plan.TickRate)/float64(s.plan.SendRate), 0)
	}
	// While it waits on its last sample, its time can be set back unseen.
	if s.past(a) >= a.last().Tick {
		a.delay, a.floor = min(a.wanted, s.frame.RenderTick-a.last().Tick), a.last().Tick
	}
}

func (a *EntityInterp) pace(s *Interpolator) {
	if a.delay != a.wanted {
		most := spacingSlew * s.frame.Seconds * float64(s.plan.TickRate)
		a.delay += min(max(a.wanted-a.delay, -most), most)
	}
	a.floor = s.past(a)
}
