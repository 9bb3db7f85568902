package snapshot

import (
	"math"
	"math/bits"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/bitstats"
	"github.com/oyako-net/oyako/replication/internal/history"
	"github.com/oyako-net/oyako/replication/internal/link"
	"github.com/oyako-net/oyako/replication/transport"
)

// This file has the writers and readers of the headers and segments, in pairs. The layout is in doc.go.

const (
	// Channel is the link's channel for code tables and oversize records.
	Channel = 1

	indexBits   = plan.IndexBits
	generations = 1 << (32 - indexBits)
	// MaxEntities is how many entities a server can replicate at once.
	MaxEntities = 1 << indexBits

	blockBits    = 6
	blockSize    = 1 << blockBits
	snapshotBits = 16
	versionBits  = 4
	ageBits      = 5
	pairSpan     = 2 // snapshots between the two rows of a paired baseline

	// maxFramingBytes leaves room for the headers of the state and of one segment.
	maxFramingBytes = 28
	// maxRecordBits is the largest record that fits any datagram; a larger one is oversize.
	maxRecordBits = 8 * (transport.MinPayload - link.MaxHeader - maxFramingBytes)
)

// openDatagram starts a datagram and writes the state's header. It leaves s.w nil if the budget is spent.
func (s *Sender) openDatagram() {
	s.w = s.link.OpenDatagram()
	s.cursor = segmentCursor{}
	if s.w != nil {
		s.w.Bool(true)
		s.w.Write(uint64(s.store.now), snapshotBits)
		s.w.Write(uint64(s.reliable.version), versionBits)
		s.w.Uint(uint64(s.part))
		s.part++
		s.headerBits += int64(s.w.Len())
	}
}

// ReadSnapshotNumber reads the start of a datagram's state: the number of its snapshot, which is taken to be the one nearest to near.
func ReadSnapshotNumber(r *bitio.Reader, near int64) int64 {
	return bitio.Unwrap(r.Read(snapshotBits), snapshotBits, near)
}

// readStateHeader starts a batch, and returns the version of its code tables.
func (d *decoder) readStateHeader(r *bitio.Reader, nearSnapshot, nearVersion int64) (version int64) {
	b := d.begin(ReadSnapshotNumber(r, nearSnapshot))
	version = bitio.Unwrap(r.Read(versionBits), versionBits, nearVersion)
	b.part = r.Below(math.MaxInt32)
	d.meter.Charge(bitstats.Headers)
	return version
}

// EntityHeader is an entity's identity and shape. Its rows can be baselines for each other only while that stays the same.
type EntityHeader struct {
	ID, Owner uint32
	SpawnKey  uint32 // under which its owner has predicted it; only the owner is told
	Teleports uint8  // changes whenever it teleports
	Shape     *Shape
}

func (h EntityHeader) write(w *bitio.Writer) {
	w.Uint(uint64(h.ID>>indexBits - 1))
	w.Uint(uint64(h.Owner))
	if w.Bool(h.SpawnKey != 0) {
		w.Write(uint64(h.SpawnKey), 32)
	}
	w.Uint(uint64(h.Teleports))
	h.Shape.write(w)
}

func readHeader(r *bitio.Reader, index uint32, shapes *Shapes) EntityHeader {
	generation := uint32(r.Below(generations-1)) + 1
	h := EntityHeader{ID: generation<<indexBits | index, Owner: uint32(r.Uint())}
	if r.Bool() {
		h.SpawnKey = uint32(r.Read(32))
	}
	h.Teleports = uint8(r.Below(1 << 8))
	h.Shape = shapes.read(r)
	return h
}

// writeSpawnData writes what precedes a row that has no baseline: the entity's header, its family and its initial row.
func (s *Store) writeSpawnData(w *bitio.Writer, h EntityHeader) {
	h.write(w)
	h.Shape.sent.Store(true)
	if s.shapes.hasFamilies {
		s.families.of(h.ID).write(w)
	}
	if f := h.Shape.InitialFormat; f != nil {
		s.initialMu.Lock()
		defer s.initialMu.Unlock()
		delta.DefaultTables.Encode(w, f, s.Initial(plan.Index(h.ID), h.Shape), delta.Baseline{})
	}
}

// readSpawnData reads the entity's index, and then what writeSpawnData wrote.
func (d *decoder) readSpawnData(r *bitio.Reader, rec *Record) {
	rec.Index = readIndex(r, rec.slotID)
	rec.EntityHeader = readHeader(r, rec.Index, d.shapes)
	rec.NoBaseline = true
	if d.shapes.hasFamilies {
		rec.Family = readFamily(r, rec.ID)
	}
	d.meter.Charge(bitstats.Spawns)
	if !r.Failed() && rec.Shape.InitialFormat != nil {
		rec.initialLane, rec.initialBlob = appendRow(&d.Batch.initial, rec.Shape.InitialFormat)
		d.readRow(r, delta.DefaultTables, rec.Shape, rec.Shape.InitialFormat, d.Batch.Initial(rec), new(delta.Baseline))
	}
}

// writeIndex writes the index of the entity in a slot. In a dense group the slot implies it, and nothing is written.
func (g *group) writeIndex(w *bitio.Writer, slot int) {
	if g.sparse != nil {
		w.Write(uint64(g.sparse.index[slot]), indexBits)
	}
}

func readIndex(r *bitio.Reader, at slotID) uint32 {
	if at < 0 {
		return uint32(r.Read(indexBits))
	}
	return uint32(at)
}

// baselineRef says what the records of a segment are encoded against. The zero value is no baseline.
type baselineRef struct {
	removal   bool  // there are no records: the entities are gone
	despawned bool  // of a removal: the server has despawned them, and they have not merely left the view
	age       uint8 // in snapshots, or 0
	paired    bool  // a second row, pairSpan older, gives the trend
}

func (ref baselineRef) span() int {
	if ref.paired {
		return pairSpan
	}
	return 0
}

// segmentCursor remembers a datagram's last segment header, since the next is written relative to it.
type segmentCursor struct {
	nextGroup int // one past its group
	baseline  baselineRef
}

func (c *segmentCursor) write(w *bitio.Writer, group int, ref baselineRef, members *slotSet) {
	// The list's 1 bit, the gap as bitio.Writer.Int codes it, the baseline and the members' head go in one word.
	gap := int64(group - c.nextGroup)
	code := uint64(gap<<1^gap>>63) + 1
	n := uint(bits.Len64(code))
	word, n := 1|(1<<(n-1)|code&^(1<<(n-1))<<n)<<1, 2*n
	switch {
	case ref == c.baseline:
		word, n = word|1<<n, n+1
	case ref.despawned:
		word, n = word|6<<n, n+3
	case ref.removal:
		word, n = word|2<<n, n+3
	default:
		word, n = word|uint64(ref.age|uint8(ref.span()/pairSpan)<<ageBits)<<(n+2), n+2+ageBits+1
	}
	w.Reserve(3 * bitio.MaxBits)
	w.Put(word|uint64(members.head)<<n, n+uint(members.headBits))
	if low := uint(members.rankBits); low <= bitio.MaxBits {
		w.Put(members.rank, low)
	} else {
		w.Wide(members.rank, int(low))
	}
	*c = segmentCursor{group + 1, ref}
}

// read reads what write wrote, except for the first bit, which the caller has read.
func (c *segmentCursor) read(r *bitio.Reader) (group int, ref baselineRef, members uint64) {
	at := int64(c.nextGroup) + r.Int()
	ref = c.baseline
	if !r.Bool() {
		ref = baselineRef{removal: r.Bool()}
		if ref.removal {
			ref.despawned = r.Bool()
		} else {
			ref.age = uint8(r.Read(ageBits))
			ref.paired = r.Bool()
		}
	}
	members = readMembers(r)
	if r.Failed() || at < -maxSparseGroups || at >= MaxEntities/blockSize || ref.age > history.MaxAge {
		r.Fail()
		return 0, ref, 0
	}
	*c = segmentCursor{int(at) + 1, ref}
	return int(at), ref, members
}

// A set of members is one bit if it is the whole group. Otherwise it is its highest
// member, how many others there are, and the set's rank among all sets that agree in those two.

// binomial[k][n] is n choose k. Small sets use only its first few rows.
var binomial = func() (c [blockSize][blockSize]uint64) {
	for n := range blockSize {
		c[0][n] = 1
		for k := 1; k <= n; k++ {
			c[k][n] = c[k-1][n-1] + c[k][n-1]
		}
	}
	return c
}()

// slotSet says which of a group's 64 slots have a record in a segment, and caches its encoding, since many clients are sent the same set.
type slotSet struct {
	mask, rank         uint64
	head               uint16 // the whole-group bit, the highest member and the number of others
	headBits, rankBits uint8
}

// set encodes a set, unless it is the cached one.
func (m *slotSet) set(members uint64) *slotSet {
	switch members {
	case m.mask:
	case 1<<blockSize - 1:
		*m = slotSet{mask: members, head: 1, headBits: 1}
	default:
		top, rank, k := bits.Len64(members)-1, uint64(0), 0
		if members&(members+members&-members) == 0 { // a range, as at a datagram's end, has the highest rank
			k = bits.OnesCount64(members) - 1
			rank = binomial[k][top] - 1
		} else {
			for others := members &^ (1 << top); others != 0; others &= others - 1 {
				k++
				rank += binomial[k][bits.TrailingZeros64(others)%blockSize]
			}
		}
		*m = slotSet{members, rank, uint16(top|k<<6) << 1, uint8(7 + bits.Len(uint(top))), uint8(bits.Len64(binomial[k][top] - 1))}
	}
	return m
}

func readMembers(r *bitio.Reader) uint64 {
	if r.Bool() {
		return 1<<blockSize - 1
	}
	top := int(r.Read(6))
	k := int(r.Read(bits.Len(uint(top))))
	rank := r.Wide(bits.Len64(binomial[k][top] - 1))
	if rank >= binomial[k][top] {
		r.Fail()
		return 0
	}
	members := uint64(1) << top
	for n := top - 1; k > 0; n-- {
		if c := binomial[k][n]; rank >= c {
			members |= 1 << n
			rank -= c
			k--
		}
	}
	return members
}
