package clock

import (
	"math"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

const (
	slowest, fastest = -0.1, 0.2 // how much the playout may change its pace
	settleSeconds    = 0.5       // in which it aims to reach its target, and beyond which it jumps there
)

// Playout runs just far enough behind the snapshots that it seldom has to wait for one.
type Playout struct {
	plan *plan.Plan
	// slack is, for each recent snapshot, how far the one before was ahead of now at the last moment that it was the newest.
	slack   window
	newest  float64
	now     float64
	past    float64
	arrival float64 // the usual offset of a snapshot as it comes
	present float64 // arrival, without its steps
	started bool
}

// NewPlayout returns a clock that starts with its first Advance.
func NewPlayout(p *plan.Plan) *Playout {
	return &Playout{plan: p, slack: newWindow(96, settleSeconds*float64(p.TickRate))}
}

// Restart makes the next Advance start at its newest tick.
func (p *Playout) Restart() { p.started = false }

// Advance returns the tick to show, which never goes back nor beyond the newest
// snapshot's, and the tick that a snapshot arriving now would have.
func (p *Playout) Advance(now, newest float64) (past, present float64) {
	if !p.started {
		p.started, p.now, p.newest, p.past = true, now, newest, newest
		p.arrival, p.present = newest-now, newest-now
	}
	settle := settleSeconds * float64(p.plan.TickRate)
	if newest > p.newest {
		p.slack.add(p.newest - p.now)
		if miss := newest - now - p.arrival; math.Abs(miss) > settle {
			p.arrival, p.present = newest-now, newest-now
		} else {
			p.arrival += miss / 16
		}
	}
	interval := float64(p.plan.TickRate) / float64(p.plan.SendRate)
	target := p.slack.low() - interval/8
	if p.slack.count < 16 {
		target = p.arrival - 2*interval
	}
	elapsed := now - p.now
	if miss := target - (p.past - p.now); miss > settle {
		p.past = max(p.past, now+target)
	} else {
		p.past += elapsed + min(max(miss*min(elapsed/settle, 1), slowest*elapsed), fastest*elapsed)
	}
	p.present += (p.arrival - p.present) * min(elapsed/settle, 1)
	p.now, p.newest, p.past = now, newest, min(p.past, newest)
	return p.past, now + p.present
}
