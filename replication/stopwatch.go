package replication

import "time"

// stopwatch turns times into durations since the first, and never goes back.
type stopwatch struct {
	start   time.Time
	elapsed time.Duration
	started bool
}

// at leaves out whatever of the time since the last call is beyond longest.
func (w *stopwatch) at(now time.Time, longest time.Duration) time.Duration {
	if !w.started {
		w.start, w.started = now, true
	}
	w.elapsed += min(max(now.Sub(w.start)-w.elapsed, 0), longest)
	w.start = now.Add(-w.elapsed)
	return w.elapsed
}
