package clock

import "math"

const (
	// MaxInputDelay is the longest input delay, in ticks. With the frame's own lag it stays within plan.MaxOwnLag.
	MaxInputDelay = 12
	// delayHysteresis is by how many ticks the round trip must differ from an input delay that follows it, to change that.
	delayHysteresis = 0.75
	// maxDelayStretch is the share by which ticks are lengthened or shortened while an input delay changes.
	maxDelayStretch = 0.15
)

// InputDelay puts a client's inputs off by some ticks. Its ticks can then run that much less far ahead of the server's.
// The zero value is no delay.
type InputDelay struct {
	// Min and Max are the bounds, in ticks, between which it follows the round trip.
	Min, Max int

	wanted float64 // a whole number of ticks
	delay  float64 // it falls slowly, since each tick by which it falls takes no input
	behind float64 // how many ticks the client's clock runs behind the lead clock
}

// Advance returns the delay, and by how many ticks the client's clock is to run behind the lead clock. That is at most
// room, and never more than the delay, so inputs are still in time. All arguments are in ticks.
func (d *InputDelay) Advance(elapsed, roundTrip, room float64) (delay int64, behind float64) {
	if math.Abs(roundTrip-d.wanted) > delayHysteresis {
		d.wanted = math.Round(roundTrip)
	}
	d.wanted = min(max(d.wanted, float64(d.Min)), float64(d.Max))
	step := maxDelayStretch * elapsed
	d.delay = max(d.wanted, d.delay-step)
	target := min(d.wanted, max(room, 0))
	d.behind = min(max(target, d.behind-step), d.behind+step)
	return int64(math.Ceil(d.delay)), d.behind
}
