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
	mistaken              func(Misprediction)
	wrong                 []*schema.Field // of the last mistake

	inst     *plan.Instance
	env      *schema.Env
	run      func(plan.Pass)
	subjects []*PredictedEntity
	scratch  [][2]*schema.Value // values, by component
	seats    attach.ConfirmedSeats
}

// New returns a predictor that runs ticks through run.
func New(inst *plan.Instance, env *schema.Env, run func(plan.Pass)) *Predictor {
	p := &Predictor{inst: inst, env: env, run: run, scratch: make([][2]*schema.Value, len(inst.Components))}
	p.controls = controls{inst: inst, env: env}
	return p
}

// Now returns the last tick that has run.
func (p *Predictor) Now() int64 { return p.now }

// Counts returns the times that the server has proved a prediction wrong, and the ticks run again.
func (p *Predictor) Counts() (corrections, replayed int64) { return p.corrections, p.replayed }

func (p *Predictor) value(spec *plan.ComponentSpec, which int) *schema.Value {
	value := &p.scratch[spec.Index][which]
	if *value == nil {
		*value = spec.NewValue()
	}
	return *value
}

// each visits the subjects, also those that join meanwhile.
func (p *Predictor) each(do func(*PredictedEntity)) {
	for i := 0; i < len(p.subjects); i++ {
		if s := p.subjects[i]; s.entry != nil {
			do(s)
		}
	}
}

// Begin starts an Update: it undoes what the game has written to predicted components, and takes
// the presses and sums that it has written to inputs. Seen is the tick that the player had on screen.
func (p *Predictor) Begin(seen float64) {
	p.subjects = slices.DeleteFunc(p.subjects, func(s *PredictedEntity) bool { return s.entry == nil })
	p.each(func(s *PredictedEntity) { p.restore(s, p.now, false) })
	p.latch(seen)
}

// Tick runs the next tick. Lag is how many ticks behind it the player is looking.
func (p *Predictor) Tick(lag float64) {
	p.now++
	p.begin(p.now, lag)
	p.run(plan.Pass{Tick: p.now, Seconds: p.inst.Seconds(), Mode: plan.Live})
	p.end()
	p.each(func(s *PredictedEntity) { p.record(s, p.now) })
}

// Skip moves on to a later tick without running those between. The next Reconcile makes up for them.
func (p *Predictor) Skip(to int64) {
	p.now = to
	p.each(func(s *PredictedEntity) { s.lost = true })
}

// Reconcile checks what the server has confirmed, replays if it must, and reports whether it changed the world.
func (p *Predictor) Reconcile() (changed bool) {
	from, wrong := int64(math.MaxInt64), false
	p.each(func(s *PredictedEntity) {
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
	if wrong && !p.inst.Paused {
		p.corrections++
	}
	if from > p.now {
		return changed
	}
	p.replay(max(from, p.now-p.inst.MaxPredictionTicks()))
	return true
}

// ReplayLastTick runs the last tick again, as a replay that no figure counts.
func (p *Predictor) ReplayLastTick() {
	replayed := p.replayed
	p.replay(p.now - 1)
	p.replayed = replayed
}

func (p *Predictor) replay(from int64) {
	p.inst.Replay.Count++
	p.inst.Replay.RewoundTo = from
	p.keep()
	p.each(func(s *PredictedEntity) {
		if s.truthAt != Never && s.truthAt <= from && !s.knows(from) {
			p.impose(s, from)
		}
		p.restore(s, from, true)
	})
	for tick := from + 1; tick <= p.now; tick++ {
		p.rewind(tick)
		p.run(plan.Pass{Tick: tick, Seconds: p.inst.Seconds(), Mode: plan.Replay})
		p.replayed++
		p.each(func(s *PredictedEntity) {
			if p.record(s, tick); tick == s.truthAt {
				p.impose(s, tick)
				p.restore(s, tick, true)
			}
		})
	}
	p.resume()
}
