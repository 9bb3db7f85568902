package clock

import (
	"math"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

const (
	// enoughSamples is how many a clock needs before it trusts its window, and drops its extra margin.
	enoughSamples = 16
	// recentSamples is how many of the latest samples are taken to show the network as it is at present.
	recentSamples = 8
	// stepSeconds is by how much a sample must be above all others to show that the network has become faster.
	stepSeconds = 0.1
	// minRecurringSpan is over how many samples dips must be spread to count as recurring.
	minRecurringSpan = 32
	// maxRecurringSeconds is the deepest dip that a clock allows for when it recurs.
	maxRecurringSeconds = 0.25
)

// sampleWindow tracks the low end of the latest samples. A sample is in ticks, and lower the slower its datagram was.
//
// A dip is a run of samples that lie well below the recent ones, as an outage or a longer round trip leaves behind.
// One that has passed says nothing about the next datagram, and does not count. Two or more are taken to recur.
type sampleWindow struct {
	// low is the second lowest sample that counts, so that one outlier moves no clock. With fewer than four it is the lowest.
	low float64

	samples []float64 // a ring
	count   int       // of samples added since the start or the last step

	minDip       float64 // how far below the recent samples a dip begins, beyond their own spread
	step         float64 // stepSeconds, in ticks
	maxRecurring float64 // maxRecurringSeconds, in ticks
}

func newSampleWindow(p *plan.Plan, size int, minDip float64) sampleWindow {
	rate := float64(p.TickRate)
	return sampleWindow{samples: make([]float64, size), minDip: minDip, step: minDip + stepSeconds*rate, maxRecurring: minDip + maxRecurringSeconds*rate}
}

// at returns a sample by its age: 0 is the latest.
func (w *sampleWindow) at(age int) float64 { return w.samples[(w.count-1-age)%len(w.samples)] }

// held returns how many samples the window has.
func (w *sampleWindow) held() int { return min(w.count, len(w.samples)) }

// bounds returns the lowest and the highest of the latest n samples.
func (w *sampleWindow) bounds(n int) (lowest, highest float64) {
	lowest, highest = math.Inf(1), math.Inf(-1)
	for age := range min(n, w.held()) {
		lowest, highest = min(lowest, w.at(age)), max(highest, w.at(age))
	}
	return lowest, highest
}

// ceiling returns the highest sample that jitter would explain.
func (w *sampleWindow) ceiling() float64 {
	lowest, highest := w.bounds(w.held())
	if w.count < recentSamples {
		return highest + 4*w.step // too few to tell the jitter by
	}
	return highest + w.step + min(highest-lowest, w.step)
}

func (w *sampleWindow) add(v float64) {
	// A datagram can be late by chance, but not early. So one sample is enough to outdate all the others.
	if v > w.ceiling() {
		w.count = 0
	}
	w.samples[w.count%len(w.samples)] = v
	w.count++

	recentLow, recentHigh := w.bounds(recentSamples)
	floor := recentLow - (recentHigh - recentLow) - w.minDip
	if w.dipsRecur(floor) {
		floor = min(floor, recentLow-w.maxRecurring)
	}
	lowest, second := math.Inf(1), math.Inf(1)
	for _, s := range w.samples[:w.held()] {
		if s >= floor {
			lowest, second = min(lowest, s), min(second, max(lowest, s))
		}
	}
	w.low = second
	if w.count < 4 {
		w.low = lowest
	}
}

// dipsRecur reports whether there are runs of samples below a floor with recentSamples between
// them, and further apart in all than one break would leave them.
func (w *sampleWindow) dipsRecur(floor float64) bool {
	newest, last, apart := -1, -1, false
	for age := range w.held() {
		if w.at(age) >= floor {
			continue
		}
		if newest < 0 {
			newest, last = age, age
		}
		apart = apart || age-last > recentSamples
		last = age
	}
	return apart && last-newest >= minRecurringSpan
}
