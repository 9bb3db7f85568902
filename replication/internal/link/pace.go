package link

import "time"

const (
	shortestRound = 200 * time.Millisecond
	longQueue     = 40 * time.Millisecond // beyond jitter
	leastPace     = 2 << 10               // bytes a second
	backOff       = 0.8                   // of what got through, which leaves room to drain the queue
	gentle, bold  = 1.03, 1.3             // growth in a round
	wellPast      = 1.4                   // of the capacity, from where growth is bold
	policedLoss   = 0.5                   // at which a path that keeps no queue is taken to be overrun
	patience      = 3                     // rounds of backing off to no effect, after which the path has simply grown longer
)

// pace lowers the budget while datagrams queue up on the way, and raises it again after. It
// goes by delay, since on a radio link loss says nothing of congestion. A round is a round trip or so.
type pace struct {
	limit float64 // bytes a second, or 0 while there is none

	began     time.Duration // this round
	sent      int
	delivered int
	samples   int
	quickest  time.Duration // round trip in this round
	// late is how far this side has lately fallen behind with its flushes. That much of a round trip is its own doing, each way.
	late time.Duration

	last, base time.Duration // the quickest of the last round, and of the path with no queue
	capacity   float64       // what got through in the last round that was queued
	queued     int           // rounds in a row
	stuck      int           // of those, in which it has backed off
	starved    int           // rounds in a row in which most was lost; an outage is only one
	measured   bool
}

func (p *pace) sample(rtt time.Duration) {
	if p.samples++; p.samples == 1 || rtt < p.quickest {
		p.quickest = rtt
	}
}

// allow returns how much of a budget the path takes.
func (p *pace) allow(budget int, now time.Duration, path *Path) int {
	if elapsed := now - p.began; elapsed >= max(shortestRound, p.last) && p.samples >= 2 {
		p.endRound(float64(p.delivered)/elapsed.Seconds(), path)
		p.began, p.sent, p.delivered, p.samples, p.last = now, 0, 0, 0, p.quickest
		p.late /= 2
	}
	if p.limit == 0 || p.limit >= float64(budget) {
		p.limit = 0
		return budget
	}
	return int(p.limit)
}

func (p *pace) endRound(rate float64, path *Path) {
	if p.starved++; float64(p.delivered) > (1-policedLoss)*float64(p.sent) {
		p.starved = 0
	}
	if !p.measured || p.quickest < p.base {
		p.base, p.measured = p.quickest, true
	}
	if p.quickest-p.base <= longQueue+min(2*path.Jitter, 2*longQueue)+2*p.late {
		// It probes gently where it last met the limit, and boldly once it is past that.
		p.queued, p.stuck = 0, 0
		if p.limit *= gentle; p.limit > wellPast*p.capacity {
			p.limit *= bold
		}
		if p.starved >= patience && path.Loss > policedLoss && (p.limit == 0 || p.limit > 1.5*rate) {
			p.limit, p.capacity = max(1.5*rate, leastPace), max(rate, leastPace)
		}
		return
	}
	if p.queued++; p.queued == 1 && p.limit == 0 || p.quickest < p.last-longQueue/4 {
		return // one round may be a hiccup, and a queue that is draining needs no more help
	}
	if p.stuck++; p.stuck == 1 || rate > p.capacity {
		p.capacity = max(rate, leastPace)
	}
	if p.stuck == 2 {
		return // this round's samples left before it backed off
	}
	if p.limit = max(backOff*rate, leastPace); p.stuck > patience+1 {
		p.base, p.limit = p.quickest, p.capacity
	}
}
