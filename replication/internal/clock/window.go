package clock

import "math"

const (
	// enoughSamples is how many a clock needs before it trusts its window, and drops its extra margin.
	enoughSamples = 16
	// stepSamples is how many samples in a row must lie far above the low for the older ones to be dropped.
	stepSamples = 8
)

// sampleWindow tracks the low end of the most recent samples.
type sampleWindow struct {
	// low is the second lowest sample, so that one outlier moves no clock. With fewer than four it is the lowest.
	low float64

	samples  []float64 // a ring
	count    int       // of samples added since the start or the last step
	stepSize float64   // how far above low a sample must be to count toward a step
	above    int       // how many samples in a row have been that far above
}

func newSampleWindow(size int, stepSize float64) sampleWindow {
	return sampleWindow{samples: make([]float64, size), stepSize: stepSize}
}

func (w *sampleWindow) add(v float64) {
	w.above++
	if w.count == 0 || v < w.low+w.stepSize {
		w.above = 0
	}
	w.samples[w.count%len(w.samples)] = v
	w.count++
	if w.above == stepSamples { // keep only the samples since the step
		var recent [stepSamples]float64
		for i := range recent {
			recent[i] = w.samples[(w.count-stepSamples+i)%len(w.samples)]
		}
		copy(w.samples, recent[:])
		w.count, w.above = stepSamples, 0
	}
	lowest, second := math.Inf(1), math.Inf(1)
	for _, s := range w.samples[:min(w.count, len(w.samples))] {
		lowest, second = min(lowest, s), min(second, max(lowest, s))
	}
	w.low = second
	if w.count < 4 {
		w.low = lowest
	}
}
