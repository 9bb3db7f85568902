// Package predict runs a client's entities ahead of the server: it keeps their
// recent states and the player's controls, checks them against what the server
// confirms, and on a real difference rewinds and replays.
package predict

import (
	"math"
	"slices"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/attach"
)

// Never is a tick before all others.
const Never = math.MinInt64

// Predictor runs a client's entities ahead of the server.
type Predictor struct {
	controls
	now                   int64
	corrections, replayed int64
	mistaken              func(Mistake)
	wrong                 []*schema.Field // of the last mistake

	site     *plan.Site
	env      *schema.Env
	run      func(plan.Step)
	subjects []*Subject
	scratch  [][2]*schema.Value // values, by component
	seats    attach.Values
}

// Rewind is kept in a client's site: the tick after which its last replay began.
type Rewind struct{ To int64 }

// New returns a predictor that runs ticks through run.
func New(site *plan.Site, env *schema.Env, run func(plan.Step)) *Predictor {
	p := &Predictor{site: site, env: env, run: run, scratch: make([][2]*schema.Value, len(site.Components))}
	p.controls = controls{site: site, env: env}
	return p
}

// Now returns the last tick that has run.
func (p *Predictor) Now() int64 { return p.now }

// Counts returns the times that the server has proved a prediction wrong, and the ticks run again.
func (p *Predictor) Counts() (corrections, replayed int64) { return p.corrections, p.replayed }

func (p *Predictor) value(part *plan.Part, which int) *schema.Value {
	value := &p.scratch[part.Index][which]
	if *value == nil {
		*value = part.NewValue()
	}
	return *value
}

// each visits the subjects, also those that join meanwhile.
func (p *Predictor) each(do func(*Subject)) {
	for i := 0; i < len(p.subjects); i++ {
		if s := p.subjects[i]; s.entry != nil {
			do(s)
		}
	}
}

// Begin starts an Update: it undoes what the game has written to predicted components, and takes
// the presses and sums that it has written to inputs. Seen is the tick that the player had on screen.
func (p *Predictor) Begin(seen float64) {
	p.subjects = slices.DeleteFunc(p.subjects, func(s *Subject) bool { return s.entry == nil })
	p.each(func(s *Subject) { p.restore(s, p.now, false) })
	p.latch(seen)
}

// Tick runs the next tick. Lag is how many ticks behind it the player is looking.
func (p *Predictor) Tick(lag float64) {
	p.now++
	p.begin(p.now, lag)
	p.run(plan.Step{Tick: p.now, Seconds: p.site.Seconds(), Mode: plan.Live})
	p.end()
	p.each(func(s *Subject) { p.record(s, p.now) })
}

// Skip moves on to a later tick without running those between. The next Reconcile makes up for them.
func (p *Predictor) Skip(to int64) {
	p.now = to
	p.each(func(s *Subject) { s.lost = true })
}

// Reconcile checks what the server has confirmed, replays if it must, and reports whether it changed the world.
func (p *Predictor) Reconcile() (changed bool) {
	from, wrong := int64(math.MaxInt64), false
	p.each(func(s *Subject) {
		if s.truthAt == Never || s.truthAt > p.now || s.truthAt == s.judgedAt && !s.lost {
			return
		}
		s.judgedAt = s.truthAt
		switch verdict := p.judge(s); {
		case verdict >= unknown || s.lost:
			from, wrong = min(from, s.truthAt), wrong || verdict == mistaken && !s.lost
		case verdict == adopted:
			changed = true
		}
		s.lost = false
	})
	if wrong && !p.site.Paused {
		p.corrections++
	}
	if from > p.now {
		return changed
	}
	p.replay(max(from, p.now-p.site.Reach()))
	return true
}

// Repeat runs the last tick again, as a replay that no figure counts.
func (p *Predictor) Repeat() {
	replayed := p.replayed
	p.replay(p.now - 1)
	p.replayed = replayed
}

func (p *Predictor) replay(from int64) {
	p.site.Replays++
	plan.Kept[Rewind](p.site).To = from
	p.keep()
	p.each(func(s *Subject) {
		if s.truthAt != Never && s.truthAt <= from && !s.knows(from) {
			p.impose(s, from)
		}
		p.restore(s, from, true)
	})
	for tick := from + 1; tick <= p.now; tick++ {
		p.rewind(tick)
		p.run(plan.Step{Tick: tick, Seconds: p.site.Seconds(), Mode: plan.Replay})
		p.replayed++
		p.each(func(s *Subject) {
			if p.record(s, tick); tick == s.truthAt {
				p.impose(s, tick)
				p.restore(s, tick, true)
			}
		})
	}
	p.resume()
}
