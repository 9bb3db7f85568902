package uplink

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// InStream is the server's end of one stream. It buffers the rows that arrive, and applies each at its tick.
type InStream struct {
	stream
	ring schema.Ring // what stream.rows points to

	receiver *Receiver
	entity   donburi.Entity
	entry    *donburi.Entry
	meta     *plan.Meta
	lastRead int // Receiver.readCount when a datagram last had a record for it
	ended    bool

	dueTick     int64 // of the newest row that is not ahead of the server
	arrivalTick int64 // the server's, when a new row last came
	late        lateQueue

	// An input that comes in time needs none of the rest.

	// EpochRow is the value at the start of the epoch. The owner is sent it, together with the epoch.
	EpochRow    delta.Row
	lastEpoch   *uint32 // the last that any stream at this index has had
	epochTick   int64   // at which the epoch began
	appliedTick int64   // of the row that last took effect
	teleports   uint32  // the owner's count of them, as of that row

	accepted   delta.Row // what the world should hold; anything else is the server's own write
	scratch    *schema.Value
	scratchRow delta.Row

	targets  map[uint32]uint64      // by id, the entities that accepted refers to; nil for an input, or without references
	fromWire func(id uint32) uint64 // resolves the ids in the owner's values
	refused  []uint32               // the ids in the last applied row that were out of the owner's view, and so read as Null
}

// Open starts a stream, or returns the one that is active. LastEpoch is a counter that outlives the entity.
func (rc *Receiver) Open(index uint32, entity donburi.Entity, meta *plan.Meta, spec *plan.ComponentSpec, lastEpoch *uint32) *InStream {
	id := streamID{index, spec.Index}
	if s := rc.find(id); s != nil && s.Active() {
		return s
	}
	ticks := rc.inst.MaxPredictionTicks() + int64(rc.inst.Ticks(maxLateness)) + maxAge + maxRows
	s := &InStream{
		stream: stream{streamID: id, Spec: spec, format: spec.FromOwner.MarkedFormat()}, ring: *spec.FromOwner.NewRing(ticks),
		receiver: rc, entity: entity, entry: rc.inst.World.Entry(entity), meta: meta, lastEpoch: lastEpoch,
		EpochRow: spec.FromOwner.NewRow(), accepted: spec.FromOwner.NewRow(), scratchRow: spec.FromOwner.NewRow(), scratch: spec.NewValue(),
	}
	s.rows = &s.ring
	s.late.spec = spec
	s.fromWire = rc.env.FromWire
	if !s.isInput() && spec.FromOwner.HasReferences() {
		s.trackTargets()
	}
	s.startEpoch()
	rc.byID[id] = s
	rc.streams = append(rc.streams, s)
	return s
}

func (s *InStream) isInput() bool { return s.Spec.Authority == plan.Input }

func (s *InStream) exists() bool {
	return s.receiver.inst.World.Valid(s.entity) && s.entry.HasComponent(s.Spec.Type)
}

// Active reports whether the client still writes the component, and ends the stream if not.
func (s *InStream) Active() bool {
	if !s.ended && (!s.exists() || s.meta.Owner != s.receiver.peer || s.meta.Kind.Specs[s.Spec.Index] != s.Spec || s.meta.ID == 0) {
		s.End()
	}
	return !s.ended
}

// End closes the stream. An input goes back to its default, so that the entity does not keep walking.
func (s *InStream) End() {
	if s.isInput() && s.exists() {
		s.Spec.Reset(s.current())
	}
	s.ended = true
	delete(s.receiver.byID, s.streamID)
}

func (s *InStream) current() *schema.Value { return s.Spec.ValueIn(s.entry) }

func (s *InStream) capture(value *schema.Value, row delta.Row) {
	copy(row.Blobs, s.accepted.Blobs)
	s.Spec.FromOwner.Capture(s.receiver.env, value, row)
}

// accept notes the value that the world should hold.
func (s *InStream) accept(value *schema.Value) {
	s.capture(value, s.accepted)
	if s.targets != nil {
		s.noteTargets(value)
	}
}

// startEpoch begins an epoch with the value that the world holds.
func (s *InStream) startEpoch() {
	*s.lastEpoch++
	s.Epoch, s.epochTick = *s.lastEpoch, s.receiver.inst.Pass.Tick
	s.dueTick, s.appliedTick, s.teleports = noTick, noTick, 0
	s.refused = s.refused[:0]
	s.rows.Clear()
	s.accept(s.current())
	s.EpochRow.Set(s.accepted)
	s.setEpochRow(s.accepted)
}

func (s *InStream) overrule() {
	s.receiver.Overruled++
	s.startEpoch()
}

// serverChanged reports whether the server has written to a ClientAuthoritative component. If so, scratchRow holds its value.
func (s *InStream) serverChanged() bool {
	if s.isInput() {
		return false
	}
	s.capture(s.current(), s.scratchRow)
	if s.scratchRow.Equal(s.accepted) {
		return false
	}
	s.forgetDespawnedTargets()
	return !s.scratchRow.Equal(s.accepted)
}

// DetectOverrule overrules the owner if the world holds something that it did not write.
func (s *InStream) DetectOverrule() {
	if s.serverChanged() {
		s.overrule()
	}
}

func (s *InStream) undoSharedWrite() {
	if !s.serverChanged() {
		return
	}
	s.Spec.Copy(s.scratch, s.current())
	s.Spec.FromOwner.Apply(s.receiver.env, s.current(), s.accepted)
	s.Spec.FromOwner.CopyUnchangedReferences(s.current(), s.scratch, s.scratchRow, s.accepted)
}

// put buffers a row, unless it has come before.
func (s *InStream) put(tick int64, row delta.Row) {
	if _, had := s.rows.Get(tick); had {
		return
	}
	s.rows.Put(tick).Set(row)
	s.arrivalTick = s.receiver.inst.Pass.Tick
	if tick > s.arrivalTick {
		return
	}
	s.dueTick = max(s.dueTick, tick)
	if s.isInput() {
		s.putLate(tick, row)
	}
}

func (s *InStream) apply(tick int64) {
	row, ok := s.rows.Get(tick)
	if ok {
		s.dueTick = tick
	} else {
		row, ok = s.rows.Get(s.dueTick)
	}
	if s.isInput() {
		s.applyInput(tick, row, ok)
		return
	}
	s.DetectOverrule()
	if ok && (s.dueTick > s.appliedTick || s.refusedTargetReturned()) {
		s.applyOwnerValue(row)
	}
}

// applyOwnerValue writes a ClientAuthoritative row into the world, as far as the validator allows.
func (s *InStream) applyOwnerValue(row delta.Row) {
	spec, env := s.Spec, s.receiver.env
	// Time is counted in the owner's ticks, since a row that follows a late one comes sooner than it was written.
	ticks := max(s.dueTick-max(s.appliedTick, s.epochTick), 0)
	seconds := min(float32(ticks)*s.receiver.inst.TickSeconds(), 1)
	s.appliedTick, s.refused = s.dueTick, s.refused[:0]
	teleported := *schema.Mark(row) != s.teleports
	s.teleports = *schema.Mark(row)
	unmarked := delta.Row{Lanes: row.Lanes[:len(row.Lanes)-1], Blobs: row.Blobs} // the last lane is the count of teleports
	if unmarked.Equal(s.accepted) {
		return
	}
	spec.Copy(s.scratch, s.current())
	spec.FromOwner.ApplyWith(env, s.fromWire, s.scratch, row)
	s.capture(s.scratch, s.scratchRow)
	if s.scratchRow.Equal(s.accepted) { // the row differs only by references that read as Null here
		return
	}
	spec.FromOwner.CopyUnchangedReferences(s.scratch, s.current(), s.scratchRow, s.accepted)
	if spec.Validate != nil {
		valid := spec.Validate(s.receiver.inst.World.Entry(s.entity), s.scratch, seconds)
		if !s.Active() {
			return
		}
		if !valid {
			s.overrule()
			return
		}
	}
	spec.Copy(s.current(), s.scratch)
	s.accept(s.scratch)
	if !s.accepted.Equal(s.scratchRow) {
		s.overrule() // the validator has changed the value
	}
	if teleported {
		s.receiver.inst.Driver.Teleport(s.meta)
	}
	if spec.OnApply != nil {
		spec.OnApply(s.receiver.inst.World.Entry(s.entity))
	}
}
