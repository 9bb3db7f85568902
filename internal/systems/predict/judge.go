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
func (p *Predictor) judge(s *Subject) (v verdict) {
	tick := s.truthAt
	switch life, known := s.life.Get(tick); {
	case !known:
		v = unknown
	case *schema.Mark(life) == 0:
		v = p.mistake(s, Mistake{})
	default:
		for _, l := range s.lines {
			v = max(v, p.judgeLine(s, l))
		}
	}
	p.impose(s, tick)
	s.checkedAt = tick
	return v
}

func (p *Predictor) judgeLine(s *Subject, l *line) verdict {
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
		m := Mistake{Part: l.Part}
		if had {
			m.Predicted = p.decode(l, row, 0)
		}
		if should {
			m.Actual = p.decode(l, l.truth, 1)
		}
		return p.mistake(s, m)
	}
	now, has := l.at(p.now)
	if !l.steady || !has || s.meta.Dormant || l.Step != nil || !now.Equal(row) {
		return right
	}
	now.Set(l.truth)
	if l.schema.Apply(p.env, l.ValueIn(s.entry), now); l.Applied != nil {
		l.Applied(s.entry)
	}
	return adopted
}

// rides reports whether the server has derived a line's truth from a parent that this client has too.
func (p *Predictor) rides(s *Subject, l *line) bool {
	return len(l.Seats) > 0 && !p.site.Paused && attach.Depth(p.site, s.entry, l.Component, p.seats.Confirmed) > 0
}

func (p *Predictor) decode(l *line, row delta.Row, which int) *schema.Value {
	value := p.value(l.Part, which)
	l.schema.Apply(p.env, value, row)
	return value
}

// near reports whether a predicted row agrees with the truth.
func (p *Predictor) near(l *line, row delta.Row) bool {
	switch {
	case l.Tolerance > 0:
		return Agree(l.Part, l.schema, p.decode(l, row, 0), p.decode(l, l.truth, 1))
	case l.schema.Refers():
		// Two ids may mean the same here: a provisional one and the server's, or two that are out of sight.
		l.schema.Capture(p.env, p.decode(l, row, 0), l.spare[0])
		l.schema.Capture(p.env, p.decode(l, l.truth, 1), l.spare[1])
		return l.schema.Near(l.spare[0], l.spare[1])
	}
	return l.schema.Near(row, l.truth)
}
