package clock

import "time"

const (
	// TickSlack is the share of a tick by which one may run early, so that a loop at the tick rate runs one each time.
	TickSlack = 1.0 / 16
	// MaxCatchUp is how much lost time a server or client makes up for by running ticks.
	MaxCatchUp = 250 * time.Millisecond
)

// Stopwatch turns the times that Update is given into durations since the first. It never goes back.
type Stopwatch struct {
	Start   time.Time // the moment that counts as 0
	Elapsed time.Duration
	started bool
}

// Advance returns the time elapsed by now. Of the time since the last call, it counts at most longest.
func (w *Stopwatch) Advance(now time.Time, longest time.Duration) time.Duration {
	if !w.started {
		w.Start, w.started = now, true
	}
	w.Elapsed += min(max(now.Sub(w.Start)-w.Elapsed, 0), longest)
	w.Start = now.Add(-w.Elapsed)
	return w.Elapsed
}
