package uplink

import (
	"errors"
	"slices"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/link"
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

	// What was last read.
	arrived []arrival
	rows    delta.Row
	serial  int
	r       bitio.Reader
}

type arrival struct {
	stream     *InStream
	tick       int64
	lane, blob int
}

// NewReceiver returns the inbox for a peer.
func NewReceiver(inst *plan.Instance, env *schema.Env, peer uint32) *Receiver {
	return &Receiver{inst: inst, env: env, peer: peer, byID: map[streamID]*InStream{}}
}

// Read decodes a datagram's state, after its first bit, and changes nothing until Commit.
func (in *Receiver) Read(r *bitio.Reader) error {
	in.arrived, in.rows.Lanes, in.rows.Blobs = in.arrived[:0], in.rows.Lanes[:0], in.rows.Blobs[:0]
	in.serial++
	now := in.inst.Pass.Tick
	tick := bitio.Unwrap(r.Read(tickBits), tickBits, now)
	if tick > now+in.inst.MaxPredictionTicks() {
		return ErrEarly
	}
	for r.Bool() {
		n, epoch := readName(r)
		length := r.Below(r.Left() + 1)
		end := r.Left() - length
		if s := in.byID[n]; s == nil || s.Epoch&(1<<epochBits-1) != epoch {
			r.Skip(uint(length))
		} else if err := in.readRows(r, s, tick); err != nil {
			return err
		}
		if r.Failed() || r.Left() != end {
			return link.ErrMalformed
		}
	}
	return nil
}

// ReadOversize is Read for what Writer.Parcel was given.
func (in *Receiver) ReadOversize(data []byte) error {
	in.r.Reset(data)
	return in.Read(&in.r)
}

func (in *Receiver) readRows(r *bitio.Reader, s *InStream, last int64) error {
	from := last - int64(r.Below(maxRows))
	base := delta.Baseline{Age: r.Below(maxAge + 1)}
	if s.serial == in.serial {
		return link.ErrMalformed
	}
	s.serial = in.serial
	var held bool
	if base.Newer, held = s.rows.Get(from - int64(base.Age)); base.Age > 0 && !held || s.rows.Overwritten(from) {
		return link.ErrStale
	}
	// Room is made first, since each row builds on those before.
	lanes, blobs := len(s.format.Lanes()), len(s.format.BlobLimits())
	in.rows.Lanes = slices.Grow(in.rows.Lanes, int(last-from+1)*lanes)
	in.rows.Blobs = slices.Grow(in.rows.Blobs, int(last-from+1)*blobs)
	for tick := from; tick <= last && !r.Failed(); tick++ {
		a := arrival{s, tick, len(in.rows.Lanes), len(in.rows.Blobs)}
		in.rows.Lanes, in.rows.Blobs = in.rows.Lanes[:a.lane+lanes], in.rows.Blobs[:a.blob+blobs]
		row := in.row(a)
		delta.DefaultTables.Decode(r, s.format, row, base)
		follow(&base, s.Spec, row)
		in.arrived = append(in.arrived, a)
	}
	return nil
}

func (in *Receiver) row(a arrival) delta.Row {
	f := a.stream.format
	return delta.Row{Lanes: in.rows.Lanes[a.lane:][:len(f.Lanes())], Blobs: in.rows.Blobs[a.blob:][:len(f.BlobLimits())]}
}

// Commit buffers what was last read.
func (in *Receiver) Commit() {
	for _, a := range in.arrived {
		a.stream.put(a.tick, in.row(a))
	}
	in.arrived = in.arrived[:0]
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
