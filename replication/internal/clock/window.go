package clock

import "math"

// rise is how many samples in a row must lie far above the low for the older ones to be forgotten.
const rise = 8

// window holds the most recent samples.
type window struct {
	samples []float64
	far     float64
	count   int
	above   int // samples in a row that were far above the low
	lowest  float64
}

func newWindow(size int, far float64) window { return window{samples: make([]float64, size), far: far} }

func (w *window) add(v float64) {
	if w.above++; w.count == 0 || v < w.lowest+w.far {
		w.above = 0
	}
	w.samples[w.count%len(w.samples)] = v
	if w.count++; w.above == rise {
		w.forgetOld()
	}
	first, second := math.Inf(1), math.Inf(1)
	for _, s := range w.samples[:min(w.count, len(w.samples))] {
		first, second = min(first, s), min(second, max(first, s))
	}
	if w.lowest = second; w.count < 4 {
		w.lowest = first
	}
}

func (w *window) forgetOld() {
	var recent [rise]float64
	for i := range recent {
		recent[i] = w.samples[(w.count-rise+i)%len(w.samples)]
	}
	w.count, w.above = copy(w.samples, recent[:]), 0
}

// low returns the lowest sample but one, so that a single mishap moves no clock.
func (w *window) low() float64 { return w.lowest }
