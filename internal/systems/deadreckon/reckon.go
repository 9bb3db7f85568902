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

// DeadReckoner is what clients compute for one simulated component of one entity.
// Its methods take the entity's whole row, and the component's member in it.
type DeadReckoner struct {
	plan *plan.Plan
	env  *schema.Env
	spec *plan.ComponentSpec

	anchor     *schema.Value // the value that was last sent; only a server's shadow has it
	anchoredAt int64

	value     *schema.Value
	tick      int64 // of value
	row, last delta.Row
	started   bool
}

// New returns a shadow that has no anchor yet.
func New(p *plan.Plan, env *schema.Env, spec *plan.ComponentSpec) *DeadReckoner {
	return &DeadReckoner{plan: p, env: env, spec: spec, value: spec.NewValue()}
}

// Spec returns what NewShadow was given.
func (s *DeadReckoner) Spec() *plan.ComponentSpec { return s.spec }

// Capture writes into a row the value at the last tick that the shadow was given.
func (s *DeadReckoner) Capture(m *plan.Member, row delta.Row) {
	m.Schema.Capture(s.env, s.value, m.RowIn(row))
}

func (s *DeadReckoner) advance(tick int64) {
	for n := min(tick-s.tick, int64(2*s.plan.Ticks(refresh))); n > 0; n-- {
		s.spec.Simulate(s.value, s.plan.Seconds())
	}
	s.tick = max(s.tick, tick)
}

// WriteAnchor is the server's side: it writes the anchor into a row. It takes a
// new one first if the truth has left the shadow, or a refresh is due.
func (s *DeadReckoner) WriteAnchor(m *plan.Member, row delta.Row, truth *schema.Value, tick int64) {
	s.watch(truth, tick)
	row.Lanes[m.StampLane] = uint32(s.anchoredAt)
	m.Schema.Capture(s.env, s.anchor, m.RowIn(row))
}

// watch takes a new anchor if the truth has left the shadow, or a refresh is due.
func (s *DeadReckoner) watch(truth *schema.Value, tick int64) {
	whole := s.spec.Lossless
	if !s.started {
		s.anchor, s.row, s.last, s.tick = s.spec.NewValue(), whole.NewRow(), whole.NewRow(), tick
	} else if tick == s.tick {
		return
	}
	s.advance(tick)
	whole.Capture(s.env, truth, s.row)
	if s.started && predict.WithinTolerance(s.spec, whole, s.value, truth) {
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
func (s *DeadReckoner) rests() bool {
	s.spec.Lossless.Apply(s.env, s.value, s.last)
	s.spec.Simulate(s.value, s.plan.Seconds())
	s.spec.Lossless.Capture(s.env, s.value, s.row)
	rests := s.row.Equal(s.last)
	s.row.Set(s.last)
	return rests
}

// RunForward is a client's side: it replaces the anchor in a row with the value at a tick.
func (s *DeadReckoner) RunForward(m *plan.Member, row delta.Row, tick int64) {
	anchor, anchoredAt := m.RowIn(row), bitio.Unwrap(uint64(row.Lanes[m.StampLane]), 32, tick)
	if !s.started || anchoredAt != s.anchoredAt || tick < s.tick || !anchor.Equal(s.last) {
		m.Schema.Apply(s.env, s.value, anchor)
		s.last = delta.Row{Lanes: append(s.last.Lanes[:0], anchor.Lanes...), Blobs: slices.Clone(anchor.Blobs)}
		s.anchoredAt, s.tick, s.started = anchoredAt, anchoredAt, true
	}
	s.advance(tick)
	s.Capture(m, row)
}
