// Package deadreckon runs a ClientSimulated component forward from its last anchor,
// alike on the server, which checks it against the truth, and on every client.
package deadreckon

import (
	"slices"
	"time"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/predict"
)

// refresh bounds both how far machines that round differently drift apart, and how many steps a newcomer takes.
const refresh = 3 * time.Second

// Shadow is what clients compute for one simulated component of one entity.
// Its methods take the entity's whole row, and the component's member in it.
type Shadow struct {
	plan *plan.Plan
	env  *schema.Env
	part *plan.Part

	anchor     *schema.Value // the value that was last sent; only a server's shadow has it
	anchoredAt int64

	value     *schema.Value
	tick      int64 // of value
	row, last delta.Row
	started   bool
}

// New returns a shadow that has no anchor yet.
func New(p *plan.Plan, env *schema.Env, part *plan.Part) *Shadow {
	return &Shadow{plan: p, env: env, part: part, value: part.NewValue()}
}

// Part returns what NewShadow was given.
func (s *Shadow) Part() *plan.Part { return s.part }

// Capture writes into a row the value at the last tick that the shadow was given.
func (s *Shadow) Capture(m *plan.Member, row delta.Row) { m.Schema.Capture(s.env, s.value, m.In(row)) }

func (s *Shadow) advance(tick int64) {
	for n := min(tick-s.tick, int64(2*s.plan.Ticks(refresh))); n > 0; n-- {
		s.part.Step(s.value, s.plan.Seconds())
	}
	s.tick = max(s.tick, tick)
}

// Anchor is the server's side: it writes the anchor into a row. It takes a
// new one first if the truth has left the shadow, or a refresh is due.
func (s *Shadow) Anchor(m *plan.Member, row delta.Row, truth *schema.Value, tick int64) {
	s.watch(truth, tick)
	row.Lanes[m.Stamp] = uint32(s.anchoredAt)
	m.Schema.Capture(s.env, s.anchor, m.In(row))
}

// watch takes a new anchor if the truth has left the shadow, or a refresh is due.
func (s *Shadow) watch(truth *schema.Value, tick int64) {
	whole := s.part.Whole
	if !s.started {
		s.anchor, s.row, s.last, s.tick = s.part.NewValue(), whole.NewRow(), whole.NewRow(), tick
	} else if tick == s.tick {
		return
	}
	s.advance(tick)
	whole.Capture(s.env, truth, s.row)
	if s.started && predict.Agree(s.part, whole, s.value, truth) {
		// What has come to rest on its anchor needs no refresh.
		if float64(tick-s.anchoredAt) < s.plan.Ticks(refresh) || s.row.Equal(s.last) && s.rests() {
			return
		}
	}
	whole.Apply(s.env, s.anchor, s.row)
	whole.Apply(s.env, s.value, s.row)
	s.last.Set(s.row)
	s.anchoredAt, s.tick, s.started = tick, tick, true
}

// rests reports whether the shadow stands on its anchor and a step leaves it there.
func (s *Shadow) rests() bool {
	s.part.Whole.Apply(s.env, s.value, s.last)
	s.part.Step(s.value, s.plan.Seconds())
	s.part.Whole.Capture(s.env, s.value, s.row)
	rests := s.row.Equal(s.last)
	s.row.Set(s.last)
	return rests
}

// Follow is a client's side: it replaces the anchor in a row with the value at a tick.
func (s *Shadow) Follow(m *plan.Member, row delta.Row, tick int64) {
	anchor, anchoredAt := m.In(row), bitio.Unwrap(uint64(row.Lanes[m.Stamp]), 32, tick)
	if !s.started || anchoredAt != s.anchoredAt || tick < s.tick || !anchor.Equal(s.last) {
		m.Schema.Apply(s.env, s.value, anchor)
		s.last = delta.Row{Lanes: append(s.last.Lanes[:0], anchor.Lanes...), Blobs: slices.Clone(anchor.Blobs)}
		s.anchoredAt, s.tick, s.started = anchoredAt, anchoredAt, true
	}
	s.advance(tick)
	s.Capture(m, row)
}
