// Package reckon runs a ClientSimulated component forward from its last anchor,
// alike on the server, which checks it against the truth, and on every client.
//
// It is the machinery behind systems.Simulate, for package replication to drive.
// Games cannot use it, and it is no part of the stable API.
package reckon

import (
	"slices"
	"time"
	"unsafe"

	"github.com/oyako-net/oyako/internal/bitio"
	"github.com/oyako-net/oyako/internal/delta"
	"github.com/oyako-net/oyako/internal/plan"
	"github.com/oyako-net/oyako/internal/schema"
	"github.com/oyako-net/oyako/systems/predict"
)

// refresh bounds both how far machines that round differently drift apart, and how many steps a newcomer takes.
const refresh = 3 * time.Second

// Shadow is what clients compute for one component of one entity.
type Shadow struct {
	Part *plan.Part
	// Anchor is the value that was last sent, and AnchoredAt its tick. Only a server's shadow has Anchor.
	Anchor     unsafe.Pointer
	AnchoredAt int64

	value     unsafe.Pointer
	tick      int64 // of value
	row, last delta.Row
	started   bool
}

// New returns a shadow that has no anchor yet.
func New(p *plan.Part) *Shadow { return &Shadow{Part: p, value: p.Type.New()} }

// Value returns what clients compute for the last tick that the shadow was given.
func (s *Shadow) Value() unsafe.Pointer { return s.value }

func (s *Shadow) advance(p *plan.Plan, tick int64) {
	for n := min(tick-s.tick, int64(2*p.Ticks(refresh))); n > 0; n-- {
		s.Part.Step(s.value, p.Seconds())
	}
	s.tick = max(s.tick, tick)
}

// Watch is the server's side: it takes a new anchor if the truth has left the shadow, or a refresh is due.
func (s *Shadow) Watch(p *plan.Plan, env *schema.Env, truth unsafe.Pointer, tick int64) {
	whole := s.Part.Whole
	if !s.started {
		s.Anchor, s.row, s.last, s.tick = s.Part.Type.New(), whole.NewRow(), whole.NewRow(), tick
	} else if tick == s.tick {
		return
	}
	s.advance(p, tick)
	whole.Capture(env, truth, s.row)
	if s.started && predict.Agree(s.Part, whole, s.value, truth) {
		// What has come to rest on its anchor needs no refresh.
		if float64(tick-s.AnchoredAt) < p.Ticks(refresh) || s.row.Equal(s.last) && s.rests(p, env) {
			return
		}
	}
	whole.Apply(env, s.Anchor, s.row)
	whole.Apply(env, s.value, s.row)
	s.last.Set(s.row)
	s.AnchoredAt, s.tick, s.started = tick, tick, true
}

// rests reports whether the shadow stands on its anchor and a step leaves it there.
func (s *Shadow) rests(p *plan.Plan, env *schema.Env) bool {
	s.Part.Whole.Apply(env, s.value, s.last)
	s.Part.Step(s.value, p.Seconds())
	s.Part.Whole.Capture(env, s.value, s.row)
	rests := s.row.Equal(s.last)
	s.row.Set(s.last)
	return rests
}

// Follow is a client's side: it replaces the anchor in a row with the value at a tick.
func (s *Shadow) Follow(p *plan.Plan, env *schema.Env, m *plan.Member, row delta.Row, tick int64) {
	anchor, anchoredAt := m.In(row), bitio.Unwrap(uint64(row.Lanes[m.Stamp]), 32, tick)
	if !s.started || anchoredAt != s.AnchoredAt || tick < s.tick || !anchor.Equal(s.last) {
		m.Schema.Apply(env, s.value, anchor)
		s.last = delta.Row{Lanes: append(s.last.Lanes[:0], anchor.Lanes...), Blobs: slices.Clone(anchor.Blobs)}
		s.AnchoredAt, s.tick, s.started = anchoredAt, anchoredAt, true
	}
	s.advance(p, tick)
	m.Schema.Capture(env, s.value, anchor)
}
