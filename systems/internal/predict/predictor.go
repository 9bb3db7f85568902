// Package predict runs a client's entities ahead of the server: it keeps their
// recent states and the player's controls, checks them against what the server
// confirms, and on a real difference rewinds and replays.
// It fulfils a contract in package drive.
package predict

import (
	"math"
	"slices"
	"unsafe"

	"github.com/oyako-net/oyako/internal/drive"
	"github.com/oyako-net/oyako/internal/plan"
	"github.com/oyako-net/oyako/internal/schema"
	"github.com/oyako-net/oyako/systems/internal/attach"
)

// predictor is a [drive.Predictor].
type predictor struct {
	controls
	now                   int64
	corrections, replayed int64
	mistaken              func(drive.Mistake)
	wrong                 []*schema.Field // of the last mistake

	site     *plan.Site
	env      *schema.Env
	run      func(plan.Step)
	subjects []*subject
	scratch  [][2]unsafe.Pointer // values, by component
	seats    attach.Values
}

// Rewind is kept in a client's site: the tick after which its last replay began.
type Rewind struct{ To int64 }

// New is [drive.NewPredictor].
func New(site *plan.Site, env *schema.Env, run func(plan.Step)) drive.Predictor {
	p := &predictor{site: site, env: env, run: run, scratch: make([][2]unsafe.Pointer, len(site.Components))}
	p.controls = controls{site: site, env: env}
	return p
}

func (p *predictor) Now() int64 { return p.now }

func (p *predictor) Counts() (corrections, replayed int64) { return p.corrections, p.replayed }

func (p *predictor) value(part *plan.Part, which int) unsafe.Pointer {
	value := &p.scratch[part.Index][which]
	if *value == nil {
		*value = part.Type.New()
	}
	return *value
}

// each visits the subjects, also those that join meanwhile.
func (p *predictor) each(do func(*subject)) {
	for i := 0; i < len(p.subjects); i++ {
		if s := p.subjects[i]; s.entry != nil {
			do(s)
		}
	}
}

func (p *predictor) Begin(seen float64) {
	p.subjects = slices.DeleteFunc(p.subjects, func(s *subject) bool { return s.entry == nil })
	p.each(func(s *subject) { p.restore(s, p.now, false) })
	p.latch(seen)
}

func (p *predictor) Tick(lag float64) {
	p.now++
	p.begin(p.now, lag)
	p.run(plan.Step{Tick: p.now, Seconds: p.site.Seconds(), Mode: plan.Live})
	p.end()
	p.each(func(s *subject) { p.record(s, p.now) })
}

func (p *predictor) Skip(to int64) {
	p.now = to
	p.each(func(s *subject) { s.lost = true })
}

func (p *predictor) Reconcile() (changed bool) {
	from, wrong := int64(math.MaxInt64), false
	p.each(func(s *subject) {
		if s.truthAt == drive.Never || s.truthAt > p.now || s.truthAt == s.judgedAt && !s.lost {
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

func (p *predictor) Repeat() {
	replayed := p.replayed
	p.replay(p.now - 1)
	p.replayed = replayed
}

func (p *predictor) replay(from int64) {
	p.site.Replays++
	plan.Kept[Rewind](p.site).To = from
	p.keep()
	p.each(func(s *subject) {
		if s.truthAt != drive.Never && s.truthAt <= from && !s.knows(from) {
			p.impose(s, from)
		}
		p.restore(s, from, true)
	})
	for tick := from + 1; tick <= p.now; tick++ {
		p.rewind(tick)
		p.run(plan.Step{Tick: tick, Seconds: p.site.Seconds(), Mode: plan.Replay})
		p.replayed++
		p.each(func(s *subject) {
			if p.record(s, tick); tick == s.truthAt {
				p.impose(s, tick)
				p.restore(s, tick, true)
			}
		})
	}
	p.resume()
}
