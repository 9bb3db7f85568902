package uplink

import (
	"math"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/predict"
)

const none = math.MinInt32

// InStream is one component of one entity that a client writes, as the server has it.
type InStream struct {
	stream
	// EpochRow is the value at the start of the epoch. The owner is sent it, together with the epoch.
	EpochRow delta.Row

	in     *Receiver
	entity donburi.Entity
	entry  *donburi.Entry
	meta   *plan.Meta
	epochs *uint32 // the last that any stream at this index has had
	serial int     // of the last datagram that named it
	ended  bool

	due       int64 // the newest row that is not ahead of the server
	startedAt int64 // the tick at which the epoch began
	applied   int64 // the row that last took effect
	warps     uint32

	accepted, spare delta.Row     // what the world held when last looked at
	value           *schema.Value // scratch
	events          *schema.Value // the presses and sums of late inputs
}

// Open starts a stream, or returns the one that stands. Epochs is a counter that outlives the entity.
func (in *Receiver) Open(index uint32, entity donburi.Entity, m *plan.Meta, p *plan.ComponentSpec, epochs *uint32) *InStream {
	n := streamID{index, p.Index}
	if s := in.byID[n]; s != nil && s.Active() {
		return s
	}
	s := &InStream{
		stream: stream{streamID: n, Spec: p, format: p.FromOwner.MarkedFormat(), rows: p.FromOwner.NewRing(in.inst.MaxPredictionTicks() + maxAge + maxRows)},
		in:     in, entity: entity, entry: in.inst.World.Entry(entity), meta: m, epochs: epochs,
		EpochRow: p.FromOwner.NewRow(), accepted: p.FromOwner.NewRow(), spare: p.FromOwner.NewRow(), value: p.NewValue(),
	}
	if s.isInput() {
		s.events = p.NewValue()
		p.ClearEvents(s.events)
	}
	s.restart()
	in.byID[n], in.streams = s, append(in.streams, s)
	return s
}

func (s *InStream) isInput() bool { return s.Spec.Authority == plan.Input }

func (s *InStream) exists() bool {
	return s.in.inst.World.Valid(s.entity) && s.entry.HasComponent(s.Spec.Type)
}

// Active reports whether the client still writes the component, and ends the stream if not.
func (s *InStream) Active() bool {
	if !s.ended && (!s.exists() || s.meta.Owner != s.in.peer || s.meta.Kind.Specs[s.Spec.Index] != s.Spec || s.meta.ID == 0) {
		s.End()
	}
	return !s.ended
}

// End closes the stream. An input goes back to its default, lest the entity keep walking.
func (s *InStream) End() {
	if s.isInput() && s.exists() {
		s.Spec.Reset(s.current())
	}
	s.ended = true
	delete(s.in.byID, s.streamID)
}

func (s *InStream) current() *schema.Value { return s.Spec.ValueIn(s.entry) }

func (s *InStream) capture(value *schema.Value, row delta.Row) {
	copy(row.Blobs, s.accepted.Blobs)
	s.Spec.FromOwner.Capture(s.in.env, value, row)
}

// restart begins an epoch with the value that the world holds.
func (s *InStream) restart() {
	*s.epochs++
	s.Epoch, s.due, s.applied, s.startedAt, s.warps = *s.epochs, none, none, s.in.inst.Pass.Tick, 0
	s.rows.Clear()
	s.capture(s.current(), s.accepted)
	s.EpochRow.Set(s.accepted)
}

func (s *InStream) overrule() {
	s.in.Overruled++
	s.restart()
}

func (s *InStream) changed() bool {
	if s.isInput() {
		return false
	}
	s.capture(s.current(), s.spare)
	return !s.spare.Equal(s.accepted)
}

// DetectOverrule overrules the owner if the world holds something that it did not write.
func (s *InStream) DetectOverrule() {
	if s.changed() {
		s.overrule()
	}
}

func (s *InStream) undo() {
	if s.changed() {
		s.Spec.FromOwner.Apply(s.in.env, s.current(), s.accepted)
	}
}

func (s *InStream) put(tick int64, row delta.Row) {
	if _, had := s.rows.Get(tick); had {
		return
	}
	s.rows.Put(tick).Set(row)
	if now := s.in.inst.Pass.Tick; tick <= now {
		if s.due = max(s.due, tick); s.isInput() && now-tick < int64(s.in.inst.TickRate) {
			s.Spec.FromOwner.Apply(s.in.env, s.value, row)
			s.Spec.MoveEvents(s.events, s.value)
		}
	}
}

func (s *InStream) apply(tick int64) {
	if _, ok := s.rows.Get(tick); ok {
		s.due = tick
	}
	row, ok := s.rows.Get(s.due)
	if s.isInput() {
		s.enter(tick, row, ok)
	} else if s.DetectOverrule(); ok && s.due > s.applied {
		s.write(row)
	}
}

// enter sets a tick's input. If that has not come, the last one's held fields stand in, for up to a second.
func (s *InStream) enter(tick int64, row delta.Row, ok bool) {
	inst, value := s.in.inst, s.current()
	if s.due != none {
		if s.in.Inputs++; s.due != tick {
			s.in.Late++
		}
	}
	if !ok || tick-s.due > int64(inst.TickRate) {
		s.Spec.Reset(value)
		return
	}
	s.meta.ViewLag = min(float64(*schema.Mark(row))/predict.LagSteps+float64(tick-s.due), inst.Ticks(plan.MaxRewind))
	if s.Spec.FromOwner.Apply(s.in.env, value, row); s.due != tick {
		s.Spec.ClearEvents(value)
	}
	if s.Spec.MoveEvents(value, s.events) {
		// A sum keeps to its range, however many ticks it makes up for.
		s.capture(value, s.spare)
		s.Spec.FromOwner.Apply(s.in.env, value, s.spare)
	}
}

// write lets an owner's value take effect, as far as the validator allows.
func (s *InStream) write(row delta.Row) {
	p, env := s.Spec, s.in.env
	// By the owner's ticks, since a row that follows a late one comes sooner than it was written.
	ticks := max(s.due-max(s.applied, s.startedAt), 0)
	seconds := min(float32(ticks)*s.in.inst.Seconds(), 1)
	s.applied = s.due
	warped := *schema.Mark(row) != s.warps
	s.warps = *schema.Mark(row)
	if (delta.Row{Lanes: row.Lanes[:len(row.Lanes)-1], Blobs: row.Blobs}).Equal(s.accepted) {
		return
	}
	p.Copy(s.value, s.current())
	p.FromOwner.Apply(env, s.value, row)
	s.capture(s.value, s.spare)
	if p.Validate != nil {
		if accepted := p.Validate(s.in.inst.World.Entry(s.entity), s.value, seconds); !s.Active() {
			return
		} else if !accepted {
			s.overrule()
			return
		}
	}
	p.Copy(s.current(), s.value)
	if s.capture(s.value, s.accepted); !s.accepted.Equal(s.spare) {
		s.overrule()
	}
	if warped {
		s.in.inst.Driver.Teleport(s.meta)
	}
	if p.OnApply != nil {
		p.OnApply(s.in.inst.World.Entry(s.entity))
	}
}
