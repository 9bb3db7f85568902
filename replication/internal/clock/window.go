package clock

import "math"

// window holds the most recent samples.
type window struct {
	samples []float64
	count   int
	lowest  float64
}

func newWindow(size int) window { return window{samples: make([]float64, size)} }

func (w *window) add(v float64) {
	w.samples[w.count%len(w.samples)] = v
	w.count++
	first, second := math.Inf(1), math.Inf(1)
	for _, s := range w.samples[:min(w.count, len(w.samples))] {
		first, second = min(first, s), min(second, max(first, s))
	}
	if w.lowest = second; w.count < 4 {
		w.lowest = first
	}
}

// low returns the lowest sample but one, so that a single mishap moves no clock.
func (w *window) low() float64 { return w.lowest }
