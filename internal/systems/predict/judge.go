package predict

import (
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/systems/attach"
)

type verdict uint8

const (
	right   verdict = iota
	adopted         // close enough, and both sides are at rest: the world now holds the server's exact value
	unknown         // the tick was not predicted
	mistaken
)

// judge compares a subject's prediction with the truth, and then writes the truth over it.
func (p *Predictor) judge(s *PredictedEntity) (v verdict) {
	tick := s.truthAt
	switch life, known := s.life.Get(tick); {
	case !known:
		v = unknown
	case *schema.Mark(life) == 0:
		v = p.mistake(s, Misprediction{})
	default:
		for _, l := range s.lines {
			v = max(v, p.judgeLine(s, l))
		}
	}
	p.impose(s, tick)
	s.checkedAt = tick
	return v
}

func (p *Predictor) judgeLine(s *PredictedEntity, l *line) verdict {
	row, had := l.at(s.truthAt)
	should := *schema.Mark(l.truth) == 1
	rode := l.rides
	l.rides = had && should && p.rides(s, l)
	switch {
	case l.rides && !rode:
		return unknown
	case l.rides, !had && !should, had && should && row.Equal(l.truth):
		return right
	case had != should || !p.near(l, row):
		m := Misprediction{Spec: l.ComponentSpec}
		if had {
			m.Predicted = p.decode(l, row, 0)
		}
		if should {
			m.Actual = p.decode(l, l.truth, 1)
		}
		return p.mistake(s, m)
	}
	now, has := l.at(p.now)
	if !l.steady || !has || s.meta.PendingDespawn || l.Simulate != nil || !now.Equal(row) {
		return right
	}
	now.Set(l.truth)
	if l.schema.Apply(p.env, l.ValueIn(s.entry), now); l.OnApply != nil {
		l.OnApply(s.entry)
	}
	return adopted
}

// rides reports whether the server has derived a line's truth from a parent that this client has too.
func (p *Predictor) rides(s *PredictedEntity, l *line) bool {
	return len(l.Seats) > 0 && !p.inst.Paused && attach.Depth(p.inst, s.entry, l.Component, p.seats.Get) > 0
}

func (p *Predictor) decode(l *line, row delta.Row, which int) *schema.Value {
	value := p.value(l.ComponentSpec, which)
	l.schema.Apply(p.env, value, row)
	return value
}

// near reports whether a predicted row agrees with the truth.
func (p *Predictor) near(l *line, row delta.Row) bool {
	switch {
	case l.Tolerance > 0:
		return WithinTolerance(l.ComponentSpec, l.schema, p.decode(l, row, 0), p.decode(l, l.truth, 1))
	case l.schema.HasReferences():
		// Two ids may mean the same here: a provisional one and the server's, or two that are out of sight.
		l.schema.Capture(p.env, p.decode(l, row, 0), l.spare[0])
		l.schema.Capture(p.env, p.decode(l, l.truth, 1), l.spare[1])
		return l.schema.Near(l.spare[0], l.spare[1])
	}
	return l.schema.Near(row, l.truth)
}
