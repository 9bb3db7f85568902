package clock

import (
	"math"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

const (
	maxSlowdown, maxSpeedup = 0.1, 0.2 // the shares by which the playout may change its pace
	settleSeconds           = 0.5      // the time in which it aims to close a gap; if it is further behind than this, it jumps
)

// Playout is a clock that runs just far enough behind the snapshots that it seldom has to wait for one.
type Playout struct {
	plan *plan.Plan
	// slack has a sample for each new snapshot: the previous snapshot's tick minus now, at the last
	// Advance before the new one came. With a higher offset from now, the render tick would have had to wait.
	slack         sampleWindow
	now, newest   float64 // as given to the last Advance
	renderTick    float64
	arrivalOffset float64 // the moving average of a snapshot's tick minus now, on arrival
	serverOffset  float64 // follows arrivalOffset smoothly, a little in each frame
	started       bool
}

// NewPlayout returns a clock that starts with its first Advance.
func NewPlayout(p *plan.Plan) *Playout {
	return &Playout{plan: p, slack: newSampleWindow(96, settleSeconds*float64(p.TickRate))}
}

// Restart makes the next Advance start over, at the newest tick that it is given.
func (p *Playout) Restart() { p.started = false }

// Advance returns the tick to show, which never goes back nor beyond the newest
// snapshot's, and the tick that a snapshot arriving now would have.
func (p *Playout) Advance(now, newest float64) (renderTick, serverTick float64) {
	if !p.started {
		p.started = true
		p.now, p.newest, p.renderTick = now, newest, newest
		p.arrivalOffset, p.serverOffset = newest-now, newest-now
	}
	settle := settleSeconds * float64(p.plan.TickRate)
	if newest > p.newest {
		p.slack.add(p.newest - p.now)
		if gap := newest - now - p.arrivalOffset; math.Abs(gap) > settle {
			p.arrivalOffset, p.serverOffset = newest-now, newest-now
		} else {
			p.arrivalOffset += gap / 16
		}
	}
	interval := float64(p.plan.TickRate) / float64(p.plan.SendRate)
	target := p.slack.low - interval/8
	if p.slack.count < enoughSamples {
		target = p.arrivalOffset - 2*interval
	}
	elapsed := now - p.now
	if gap := target - (p.renderTick - p.now); gap > settle {
		p.renderTick = max(p.renderTick, now+target)
	} else {
		p.renderTick += elapsed + min(max(gap*min(elapsed/settle, 1), -maxSlowdown*elapsed), maxSpeedup*elapsed)
	}
	p.serverOffset += (p.arrivalOffset - p.serverOffset) * min(elapsed/settle, 1)
	p.now, p.newest = now, newest
	p.renderTick = min(p.renderTick, newest)
	return p.renderTick, now + p.serverOffset
}
