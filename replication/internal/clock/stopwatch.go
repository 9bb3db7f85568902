package clock

import "time"

const (
	// TickSlack is the share of a tick by which one may run early, so that a loop at the tick rate runs one each time.
	TickSlack = 1.0 / 16
	// MaxCatchUp is how much lost time a server or client makes up for by running ticks.
	MaxCatchUp = 250 * time.Millisecond
	// MaxStep is the most time that can pass between two Updates. A longer step means that one of the two times was wrong.
	MaxStep = 30 * 24 * time.Hour
)

// Stopwatch turns the times that Update is given into durations since the first. It never goes back.
type Stopwatch struct {
	Start   time.Time // the moment that counts as 0
	Elapsed time.Duration

	started     bool
	last        time.Time // given to the last call
	setBack     bool      // the last step was backward
	setBackFrom time.Time // where that step began
}

// Advance returns the time elapsed by now. Of the time since the last call, it counts at most longest.
// A step backward or beyond MaxStep counts as nothing, and so does the part of a step that undoes one backward.
func (w *Stopwatch) Advance(now time.Time, longest time.Duration) time.Duration {
	if !w.started {
		w.last, w.started = now, true
	}
	switch step := now.Sub(w.last); {
	case step < 0:
		w.setBack, w.setBackFrom = true, w.last
	case step > 0:
		if w.setBack && !now.Before(w.setBackFrom) {
			step = now.Sub(w.setBackFrom)
		}
		if step <= MaxStep {
			w.Elapsed += min(step, longest)
		}
		w.setBack = false
	}
	w.last, w.Start = now, now.Add(-w.Elapsed)
	return w.Elapsed
}
