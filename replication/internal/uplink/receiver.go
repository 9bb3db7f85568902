package uplink

import (
	"errors"
	"slices"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/prefetch"
	"github.com/oyako-net/oyako/replication/internal/bitstats"
	"github.com/oyako-net/oyako/replication/internal/link"
)

// ErrEarly is for rows of a tick further ahead than any client runs. A client that is only
// somewhat early must still get its acks, or it would never learn to reduce its lead.
var ErrEarly = errors.New("input for a tick too far ahead")

// fewStreams is up to how many streams a search through them is faster than a map.
const fewStreams = 4

// Receiver reads one client's streams on the server, and applies them to the world.
type Receiver struct {
	// Inputs counts the ticks at which an input was due, and Late those at which it had not come.
	Inputs, Late int64
	// DroppedInputs counts the ticks whose presses and sums were too late to count.
	DroppedInputs int64
	// Overruled counts the times that the server replaced a value of the client's.
	Overruled int64
	// Link is for telling the client that the target of a reference that it writes has despawned.
	Link *link.Link

	inst    *plan.Instance
	env     *schema.Env
	peer    uint32
	streams []*InStream
	byID    map[streamID]*InStream // those that have not ended
	// firstStreams backs streams while there are few, as there usually are. That saves a cache miss on the way to each.
	firstStreams [fewStreams]*InStream

	decoder   *Decoder // for Read
	readCount int      // counts the calls of Read
	measuring Decoder  // for Measure
}

// NewReceiver returns a receiver for a peer, with no streams.
func NewReceiver(inst *plan.Instance, env *schema.Env, peer uint32) *Receiver {
	rc := &Receiver{inst: inst, env: env, peer: peer, byID: map[streamID]*InStream{}, decoder: new(Decoder)}
	rc.streams = rc.firstStreams[:0]
	return rc
}

// UseDecoder makes the receiver read with a decoder that it shares with others, and that so stays in the cache.
// Between one receiver's Read and its Commit, no other may read.
func (rc *Receiver) UseDecoder(d *Decoder) { rc.decoder = d }

// find returns the stream with an id, or nil if there is none or it has ended.
func (rc *Receiver) find(id streamID) *InStream {
	if len(rc.streams) > fewStreams {
		return rc.byID[id]
	}
	for _, s := range rc.streams {
		if s.streamID == id && !s.ended {
			return s
		}
	}
	return nil
}

// PrefetchStreams starts loading the first few streams.
func (rc *Receiver) PrefetchStreams() {
	for _, s := range rc.streams[:min(len(rc.streams), fewStreams)] {
		prefetch.Value(s)
	}
}

// PrefetchRows starts loading those streams' rows for a tick, and their entities.
func (rc *Receiver) PrefetchRows(tick int64) {
	for _, s := range rc.streams[:min(len(rc.streams), fewStreams)] {
		prefetch.Value(s.entry)
		prefetch.Value(s.meta)
		s.rows.Prefetch(tick)
	}
}

// Read decodes a datagram's state, after its first bit, and changes nothing until Commit.
func (rc *Receiver) Read(r *bitio.Reader) error {
	rc.readCount++
	now := rc.inst.Pass.Tick
	tick := readTick(r, now)
	if tick > now+rc.inst.MaxPredictionTicks() {
		return ErrEarly
	}
	return rc.decoder.readRecords(r, tick, func(id streamID, epoch uint32) *stream {
		s := rc.find(id)
		if s == nil || !s.inEpoch(epoch) {
			return nil
		}
		if s.lastRead == rc.readCount {
			r.Fail() // a second record of the same stream
			return nil
		}
		s.lastRead = rc.readCount
		return &s.stream
	})
}

// Measure tells a meter what the state in a datagram that has yet to be read was spent on.
func (rc *Receiver) Measure(m *bitstats.Meter) {
	rc.measuring.measure(m, rc.inst.Pass.Tick, func(id streamID, epoch uint32) *stream {
		if s := rc.find(id); s != nil && s.inEpoch(epoch) {
			return &s.stream
		}
		return nil
	})
}

// ReadOversize is Read for a record that came by the control channel.
func (rc *Receiver) ReadOversize(data []byte) error {
	var r bitio.Reader
	r.Reset(data)
	return rc.Read(&r)
}

// Commit buffers the rows that Read has accepted.
func (rc *Receiver) Commit() {
	for _, rec := range rc.decoder.records {
		s := rc.find(rec.stream.streamID)
		if rec.age > 0 {
			s.keep(rec.firstTick - int64(rec.age)) // the new rows may take its place in the ring
		}
		for i := range rec.count {
			s.put(rec.firstTick+int64(i), rc.decoder.row(rec, i))
		}
	}
	rc.decoder.records = rc.decoder.records[:0]
}

// eachActive visits the active streams, and ends and removes the others.
func (rc *Receiver) eachActive(do func(*InStream)) {
	ended := false
	for i := 0; i < len(rc.streams); i++ {
		if s := rc.streams[i]; s.Active() {
			do(s)
		} else {
			ended = true
		}
	}
	if ended {
		rc.streams = slices.DeleteFunc(rc.streams, func(s *InStream) bool { return s.ended })
	}
}

// Apply writes into the world what the client has sent for a tick that is about to run.
func (rc *Receiver) Apply(tick int64) { rc.eachActive(func(s *InStream) { s.apply(tick) }) }

// ReadAhead writes into a value the input that has come for a later tick, if any has.
func (rc *Receiver) ReadAhead(index uint32, spec *plan.ComponentSpec, tick int64, value *schema.Value) {
	s := rc.find(streamID{index, spec.Index})
	if s == nil || !s.Active() {
		return
	}
	if row, ok := s.rows.Get(tick); ok {
		spec.FromOwner.Apply(rc.env, value, row)
	}
}

// DetectOverrules overrules the client in each of its components that the server has written to.
func (rc *Receiver) DetectOverrules() { rc.eachActive((*InStream).DetectOverrule) }

// UndoSharedWrites takes back what shared systems have written to the client's components: the client runs those systems too.
func (rc *Receiver) UndoSharedWrites() { rc.eachActive((*InStream).undoSharedWrite) }

// Close ends every stream.
func (rc *Receiver) Close() { rc.eachActive((*InStream).End) }

// InputDiffers reports whether the tick that is about to run will have other inputs
// than the client gave it: one has not come, or a late one's presses will be added.
func (rc *Receiver) InputDiffers(tick int64) bool {
	return slices.ContainsFunc(rc.streams, func(s *InStream) bool {
		if !s.isInput() || s.ended {
			return false
		}
		_, arrived := s.rows.Get(tick)
		return !arrived || len(s.late.inputs) > 0
	})
}
