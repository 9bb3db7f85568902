package predict

import (
	"unsafe"

	"github.com/oyako-net/oyako/internal/delta"
	"github.com/oyako-net/oyako/internal/drive"
	"github.com/oyako-net/oyako/internal/ring"
	"github.com/oyako-net/oyako/systems/internal/attach"
)

type verdict uint8

const (
	right   verdict = iota
	adopted         // close enough, and both sides are at rest: the world now holds the server's exact value
	unknown         // the tick was not predicted
	mistaken
)

// judge compares a subject's prediction with the truth, and then writes the truth over it.
func (p *predictor) judge(s *subject) (v verdict) {
	tick := s.truthAt
	switch life, known := s.life.Get(tick); {
	case !known:
		v = unknown
	case *ring.Mark(life) == 0:
		v = p.mistake(s, drive.Mistake{})
	default:
		for _, l := range s.lines {
			v = max(v, p.judgeLine(s, l))
		}
	}
	p.impose(s, tick)
	s.checkedAt = tick
	return v
}

func (p *predictor) judgeLine(s *subject, l *line) verdict {
	row, had := l.at(s.truthAt)
	should := *ring.Mark(l.truth) == 1
	rode := l.rides
	l.rides = had && should && p.rides(s, l)
	switch {
	case l.rides && !rode:
		return unknown
	case l.rides, !had && !should, had && should && row.Equal(l.truth):
		return right
	case had != should || !p.near(l, row):
		m := drive.Mistake{Part: l.Part}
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
	if l.schema.Apply(p.env, s.entry.Component(l.Type), now); l.Applied != nil {
		l.Applied(s.entry)
	}
	return adopted
}

// rides reports whether the server has derived a line's truth from a parent that this client has too.
func (p *predictor) rides(s *subject, l *line) bool {
	return len(l.Seats) > 0 && !p.site.Paused && attach.Depth(p.site, s.entry, l.Component, p.seats.Confirmed) > 0
}

func (p *predictor) decode(l *line, row delta.Row, which int) unsafe.Pointer {
	value := p.value(l.Part, which)
	l.schema.Apply(p.env, value, row)
	return value
}

// near reports whether a predicted row agrees with the truth.
func (p *predictor) near(l *line, row delta.Row) bool {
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
