package uplink

import (
	"errors"
	"slices"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/bitstats"
)

// ErrEarly is for rows of a tick further ahead than any client runs. One that is merely
// too early must be acknowledged, or it would never learn to fall back.
var ErrEarly = errors.New("input for a tick too far ahead")

// Receiver is the server's end for one client.
type Receiver struct {
	// Inputs counts the ticks at which an input was due, and Late those at which it had not come.
	Inputs, Late int64
	// Overruled counts the times that the client's own value was replaced.
	Overruled int64

	inst    *plan.Instance
	env     *schema.Env
	peer    uint32
	streams []*InStream
	byID    map[streamID]*InStream

	decoder, measuring decoder // for Read, and for Measure
	serial             int     // counts the calls of Read
	r                  bitio.Reader
}

// NewReceiver returns the inbox for a peer.
func NewReceiver(inst *plan.Instance, env *schema.Env, peer uint32) *Receiver {
	return &Receiver{inst: inst, env: env, peer: peer, byID: map[streamID]*InStream{}}
}

// Read decodes a datagram's state, after its first bit, and changes nothing until Commit.
func (in *Receiver) Read(r *bitio.Reader) error {
	in.serial++
	now := in.inst.Pass.Tick
	tick := readTick(r, now)
	if tick > now+in.inst.MaxPredictionTicks() {
		return ErrEarly
	}
	return in.decoder.readRecords(r, tick, func(id streamID, epoch uint32) *stream {
		s := in.byID[id]
		if s == nil || !s.inEpoch(epoch) {
			return nil
		}
		if s.serial == in.serial {
			r.Fail() // a second record of the same stream
			return nil
		}
		s.serial = in.serial
		return &s.stream
	})
}

// Measure tells a meter what the state in a datagram that has yet to be read was spent on.
func (in *Receiver) Measure(m *bitstats.Meter) {
	in.measuring.measure(m, in.inst.Pass.Tick, func(id streamID, epoch uint32) *stream {
		if s := in.byID[id]; s != nil && s.inEpoch(epoch) {
			return &s.stream
		}
		return nil
	})
}

// ReadOversize is Read for a record that came by the control channel.
func (in *Receiver) ReadOversize(data []byte) error {
	in.r.Reset(data)
	return in.Read(&in.r)
}

// Commit buffers the rows that Read has accepted.
func (in *Receiver) Commit() {
	for _, rec := range in.decoder.records {
		s := in.byID[rec.stream.streamID]
		for i := range rec.count {
			s.put(rec.firstTick+int64(i), in.decoder.row(rec, i))
		}
	}
	in.decoder.records = in.decoder.records[:0]
}

// each visits the streams that still stand, and ends the others.
func (in *Receiver) each(do func(*InStream)) {
	ended := false
	for i := 0; i < len(in.streams); i++ {
		if s := in.streams[i]; s.Active() {
			do(s)
		} else {
			ended = true
		}
	}
	if ended {
		in.streams = slices.DeleteFunc(in.streams, func(s *InStream) bool { return s.ended })
	}
}

// Apply writes into the world what the client has sent for a tick that is about to run.
func (in *Receiver) Apply(tick int64) { in.each(func(s *InStream) { s.apply(tick) }) }

// DetectOverrules takes whatever the server has written to the client's components as an overrule.
func (in *Receiver) DetectOverrules() { in.each((*InStream).DetectOverrule) }

// UndoSharedWrites takes back what shared systems have written to the client's components: the client runs those systems too.
func (in *Receiver) UndoSharedWrites() { in.each((*InStream).undo) }

// Close ends every stream.
func (in *Receiver) Close() { in.each((*InStream).End) }

// InputDiffers reports whether the tick that is about to run will have other inputs
// than the client gave it: one has not come, or a late one's presses are made up for.
func (in *Receiver) InputDiffers(tick int64) bool {
	return slices.ContainsFunc(in.streams, func(s *InStream) bool {
		if !s.isInput() || s.ended {
			return false
		}
		_, arrived := s.rows.Get(tick)
		return !arrived || slices.ContainsFunc(s.Spec.Lossless.Fields(), func(f schema.Field) bool {
			return (f.Pressed || f.Summed) && !f.Value(s.events).IsZero()
		})
	})
}
