// Package predict runs a client's entities ahead of the server: it keeps their
// recent states and the player's controls, checks them against what the server
// confirms, and on a real difference rewinds and replays.
//
// It is the machinery behind package systems, for package replication to drive.
// Games cannot use it, and it is no part of the stable API.
package predict

import (
	"math"
	"slices"
	"unsafe"

	"github.com/oyako-net/oyako/internal/plan"
	"github.com/oyako-net/oyako/internal/schema"
)

const never = math.MinInt64

// Predictor is the predictions of one client.
type Predictor struct {
	// Now is the last tick that has run.
	Now int64
	// Corrections counts the times that the server proved a prediction wrong, and Replayed the ticks run again.
	Corrections, Replayed int64
	// Mistaken, if set, hears of each wrong prediction.
	Mistaken func(Mistake)
	// Controls is what the player writes.
	Controls

	site     *plan.Site
	env      *schema.Env
	run      func(plan.Step)
	subjects []*Subject
	scratch  [][2]unsafe.Pointer // values, by component
}

// Mistake is a prediction that the server proved wrong.
type Mistake struct {
	Subject *Subject
	// Tick is the one that was wrong, and Since the last that had been checked before it.
	Tick, Since int64
	// Part is nil if the entity was wrongly taken to have gone.
	Part *plan.Part
	// Predicted and Actual are its values, valid during the call, or nil where it was absent.
	Predicted, Actual unsafe.Pointer
}

// Rewind is kept in a client's site: the tick after which its last replay began.
type Rewind struct{ To int64 }

// New returns a predictor that runs ticks through run.
func New(site *plan.Site, env *schema.Env, run func(plan.Step)) *Predictor {
	p := &Predictor{site: site, env: env, run: run, scratch: make([][2]unsafe.Pointer, len(site.Components))}
	p.Controls = Controls{site: site, env: env}
	return p
}

func (p *Predictor) value(part *plan.Part, which int) unsafe.Pointer {
	value := &p.scratch[part.Index][which]
	if *value == nil {
		*value = part.Type.New()
	}
	return *value
}

// Subjects returns the predicted entities, until the next change.
func (p *Predictor) Subjects() []*Subject {
	p.subjects = slices.DeleteFunc(p.subjects, func(s *Subject) bool { return s.Entry == nil })
	return p.subjects
}

// each visits the subjects, also those that join meanwhile.
func (p *Predictor) each(do func(*Subject)) {
	for i := 0; i < len(p.subjects); i++ {
		if s := p.subjects[i]; s.Entry != nil {
			do(s)
		}
	}
}

// Tick runs the next tick. Lag is how many ticks behind it the player is looking.
func (p *Predictor) Tick(lag float64) {
	p.Now++
	p.begin(p.Now, lag)
	p.run(plan.Step{Tick: p.Now, Seconds: p.site.Seconds(), Mode: plan.Live})
	p.end()
	p.each(func(s *Subject) { p.record(s, p.Now) })
}

// Skip moves on to a later tick without running those between. The next Reconcile makes up for them.
func (p *Predictor) Skip(to int64) {
	p.Now = to
	p.each(func(s *Subject) { s.lost = true })
}

// Restore undoes what the game has written to predicted components since the last tick.
func (p *Predictor) Restore() { p.each(func(s *Subject) { p.restore(s, p.Now, false) }) }

// Reconcile checks what the server has confirmed, replays if it must, and reports whether it changed the world.
func (p *Predictor) Reconcile() (changed bool) {
	from, wrong := int64(math.MaxInt64), false
	p.each(func(s *Subject) {
		if s.truthAt == never || s.truthAt > p.Now || s.truthAt == s.judgedAt && !s.lost {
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
		p.Corrections++
	}
	if from > p.Now {
		return changed
	}
	p.replay(max(from, p.Now-p.site.Reach()))
	return true
}

func (p *Predictor) replay(from int64) {
	p.site.Replays++
	plan.Kept[Rewind](p.site).To = from
	p.keep()
	p.each(func(s *Subject) {
		if s.truthAt != never && s.truthAt <= from && !s.knows(from) {
			p.impose(s, from)
		}
		p.restore(s, from, true)
	})
	for tick := from + 1; tick <= p.Now; tick++ {
		p.rewind(tick)
		p.run(plan.Step{Tick: tick, Seconds: p.site.Seconds(), Mode: plan.Replay})
		p.Replayed++
		p.each(func(s *Subject) {
			if p.record(s, tick); tick == s.truthAt {
				p.impose(s, tick)
				p.restore(s, tick, true)
			}
		})
	}
	p.resume()
}
