package clock

import (
	"math"
	"slices"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

const (
	// enoughSamples is how many a clock needs before it trusts its window, and drops its extra margin.
	enoughSamples = 16
	// recentSeconds is for how long samples are taken to show the network as it is at present. That is 4 to 8 of them.
	recentSeconds = 0.27
	// stepSeconds is by how much a sample must be above all others to show that the network has become faster.
	stepSeconds = 0.1
	// maxRecurringSeconds is the deepest dip that a clock allows for when it recurs.
	maxRecurringSeconds = 0.25
)

// sampleWindow tracks the low end of the latest samples. A sample is in ticks, and lower the slower its datagram was.
//
// A dip is a run of samples that lie well below the recent ones, as an outage or a longer round trip leaves behind.
// One that has passed says nothing about the next datagram, and does not count, unless there are three as deep.
type sampleWindow struct {
	// low is the second lowest sample that counts, so that one outlier moves no clock. With fewer than four it is the lowest.
	low float64

	samples   []float64 // a ring
	latest    int       // the position of the latest in it
	count     int       // of samples added since the start or the last step
	forgotten int       // how many of the first of those no longer count

	recent       int     // how many samples come in recentSeconds
	minDip       float64 // how far below the recent samples a dip begins, beyond their own spread
	step         float64 // stepSeconds, in ticks
	maxRecurring float64 // maxRecurringSeconds, in ticks
}

func newSampleWindow(p *plan.Plan, size int, minDip float64) sampleWindow {
	rate := float64(p.TickRate)
	return sampleWindow{
		samples: make([]float64, size), recent: min(max(int(recentSeconds*float64(p.SendRate)), 4), 8),
		minDip: minDip, step: minDip + stepSeconds*rate, maxRecurring: minDip + maxRecurringSeconds*rate,
	}
}

// at returns a sample by its age: 0 is the latest.
func (w *sampleWindow) at(age int) float64 {
	if age > w.latest {
		age -= len(w.samples)
	}
	return w.samples[w.latest-age]
}

// held returns how many samples the window has.
func (w *sampleWindow) held() int { return min(w.count-w.forgotten, len(w.samples)) }

// bounds returns the lowest and the highest of the latest n samples.
func (w *sampleWindow) bounds(n int) (lowest, highest float64) {
	lowest, highest = math.Inf(1), math.Inf(-1)
	for age := range min(n, w.held()) {
		if s := w.at(age); s < lowest || s > highest {
			lowest, highest = min(lowest, s), max(highest, s)
		}
	}
	return lowest, highest
}

// ceiling returns the highest sample that jitter would explain.
func (w *sampleWindow) ceiling() float64 {
	lowest, highest := w.bounds(w.held())
	if w.count < w.recent {
		return highest + 4*w.step // too few to tell the jitter by
	}
	return highest + w.step + min(highest-lowest, w.step)
}

func (w *sampleWindow) add(v float64) {
	// A datagram can be late by chance, but not early. So one sample is enough to outdate all the others.
	if v > w.ceiling() {
		w.clear()
	}
	w.latest = w.count % len(w.samples)
	w.samples[w.latest] = v
	w.count++

	recentLow, recentHigh := w.bounds(w.recent)
	floor := recentLow - (recentHigh - recentLow) - w.minDip
	w.forgetFormerLevel(floor)
	lowest, second := math.Inf(1), math.Inf(1)
	for age := range w.held() {
		if s := w.at(age); s >= floor && s < second {
			lowest, second = min(lowest, s), min(second, max(lowest, s))
		}
	}
	w.low = second
	if w.count < 4 {
		w.low = lowest
	}
	w.low = min(w.low, max(w.recurringDip(floor), recentLow-w.maxRecurring))
}

func (w *sampleWindow) clear() { w.count, w.forgotten = 0, 0 }

// forgetFormerLevel drops a long run of samples below a floor, and all before it.
// That was a slower network and no dip, so it must not count again when jitter lowers the floor.
func (w *sampleWindow) forgetFormerLevel(floor float64) {
	run := 0
	for age := range w.held() {
		run++
		if w.at(age) >= floor {
			run = 0
		}
		if run == w.recent {
			w.forgotten = w.count - (age + 1 - run)
			return
		}
	}
}

// replaceLatest takes back the latest sample, and adds another.
func (w *sampleWindow) replaceLatest(v float64) {
	w.count = max(w.count-1, w.forgotten)
	w.latest = max(w.count-1, 0) % len(w.samples)
	w.add(v)
}

// recurringDip returns the bottom of the third deepest dip, or infinity if there are fewer.
// Here a dip is a run of samples below a floor, and ends once as many as the recent samples lie above.
func (w *sampleWindow) recurringDip(floor float64) float64 {
	// The bottoms of the three deepest dips so far, in order, and that of the current one.
	bottoms := [4]float64{math.Inf(1), math.Inf(1), math.Inf(1), math.Inf(1)}
	last := 0
	for age := range w.held() {
		if w.at(age) >= floor {
			continue
		}
		if age-last > w.recent {
			slices.Sort(bottoms[:])
			bottoms[3] = math.Inf(1)
		}
		bottoms[3], last = min(bottoms[3], w.at(age)), age
	}
	slices.Sort(bottoms[:])
	return bottoms[2]
}
