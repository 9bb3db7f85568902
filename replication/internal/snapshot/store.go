package snapshot

import (
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/history"
)

const (
	roles = 2 // plan.Observer and plan.Owner
	// quarantine is how many snapshots a freed index waits, so that a generation takes long to recur.
	quarantine                = history.Depth
	leastBookGap, mostBookGap = 4, 128 // snapshots
	warpCycle                 = 15     // keeps the count short on the wire
)

// Store is the recent past of every entity on a server.
type Store struct {
	// Initial returns an entity's present values for shape.Seed.
	Initial func(index uint32, shape *Shape) delta.Row
	// Gone hears of each entity that a snapshot no longer has.
	Gone func(index uint32)

	// NextID, unless 0, is the id that Allocate gives next if it can.
	NextID uint32

	shapes    *Shapes
	taken     int64 // snapshots
	last      int64 // the snapshot before now that was taken
	now       int64
	blocks    []*block
	latest    []latest // beside blocks
	roomAt    int      // no earlier block has a free index
	trainer   *delta.Trainer
	tables    *delta.CodeTables // the trainer's, as last published
	bookAt    int64             // in snapshots taken
	coders    []*Encoder
	ahead     *Encoder
	demands   []demand
	whole     group      // of the block that is being encoded ahead
	measuring decoder    // for Sender.Measure
	initial   sync.Mutex // held around Initial, which any coder may call
}

// block is 64 entities. Every mask has a bit for each.
type block struct {
	number  int
	taken   uint64             // in use, or in quarantine
	live    uint64             // in use
	seen    uint64             // recorded in this snapshot
	runs    uint64             // their observers' records can go in a delta.Run
	renewed int64              // the last snapshot in which an observer's track began
	freed   [quarantine]uint64 // by snapshot
	news

	// detained indices are not to be reused yet, since some client is owed messages to their last entity.
	detained atomic.Uint64

	ids, owners, keys [blockSize]uint32
	warps             [blockSize]uint8
	shapes            [roles][blockSize]*Shape
	tracks            [roles]history.Tracks // have a row for each change
}

// news is what has lately happened to 64 entities.
type news struct {
	eager  uint64                       // sent to their owner even when unchanged, to check its prediction
	reset  [roles]uint64                // their header is new in this snapshot
	change [roles][history.Depth]uint64 // by snapshot: their row differs from the one before
}

// latest is a block's news of the newest snapshot for observers. Those of all blocks lie together, for mixed views.
type latest struct{ changed, reset uint64 }

// face is an entity as one role sees it.
type face struct {
	shape *Shape
	track *history.Track
}

func (b *block) face(role plan.Role, i int) face {
	return face{b.shapes[role&1][i&(blockSize-1)], &b.tracks[role&1][i&(blockSize-1)]}
}

func (b *block) header(role plan.Role, i int) Header {
	h := Header{ID: b.ids[i], Owner: b.owners[i], Teleports: b.warps[i], Shape: b.shapes[role][i]}
	if role == plan.Owner {
		h.SpawnKey = b.keys[i]
	}
	return h
}

func plane(snapshot int64) int64 { return snapshot & (history.Depth - 1) }

// NewStore returns a store whose first snapshot will be the one after last.
func NewStore(shapes *Shapes, last int64) *Store {
	s := &Store{shapes: shapes, now: last, trainer: new(delta.Trainer), tables: delta.DefaultTables}
	s.ahead = &Encoder{store: s}
	return s
}

// Now returns the number of the newest snapshot.
func (s *Store) Now() int64 { return s.now }

// Taken counts the snapshots that have been finished.
func (s *Store) Taken() int64 { return s.taken }

// Allocate returns the id for a new entity, or 0 beyond MaxEntities. It takes the lowest free index, to keep blocks full.
func (s *Store) Allocate(key uint32) uint32 {
	if id, ok := s.allocateWanted(); ok {
		return id
	}
	for s.roomAt < len(s.blocks) && ^s.blocks[s.roomAt].taken == 0 {
		s.roomAt++
	}
	if s.roomAt == MaxEntities/blockSize {
		return 0
	}
	if s.roomAt == len(s.blocks) {
		s.blocks = append(s.blocks, &block{number: s.roomAt})
	}
	b := s.blocks[s.roomAt]
	i := bits.TrailingZeros64(^b.taken)
	b.taken |= 1 << i
	b.live |= 1 << i
	generation := b.ids[i]>>indexBits%(generations-1) + 1
	b.ids[i] = generation<<indexBits | uint32(b.number*blockSize+i)
	b.keys[i], b.warps[i] = key, 0
	return b.ids[i]
}

// Teleport notes that an entity has teleported since the last snapshot. Call it between Begin and Record.
func (s *Store) Teleport(index uint32) {
	b, i := s.blocks[index/blockSize], int(index%blockSize)
	b.forget(i)
	b.warps[i] = (b.warps[i] + 1) % warpCycle
}

// Begin starts a later snapshot; in any before it, nothing changed. Every entity that is not recorded before End has gone.
func (s *Store) Begin(snapshot int64) {
	s.learn()
	s.last, s.now = s.now, snapshot
	for _, b := range s.blocks {
		b.seen, b.reset = 0, [roles]uint64{}
		for n := s.last + 1; n <= s.now; n++ {
			b.change[plan.Observer][plane(n)], b.change[plan.Owner][plane(n)] = 0, 0
		}
	}
}

// learn improves the code tables. Clients share records only while they have the same
// tables, so new ones go out to all at once, and more seldom as the match goes on.
func (s *Store) learn() {
	s.trainer.Step()
	if best := s.trainer.Tables(); best != s.tables && s.taken >= s.bookAt+min(max(s.taken/8, leastBookGap), mostBookGap) {
		s.tables, s.bookAt = best, s.taken
	}
}

// Has reports whether an entity is in the newest snapshot.
func (s *Store) Has(id uint32) bool {
	b, i := s.blocks[plan.Index(id)/blockSize], plan.Index(id)%blockSize
	return b.ids[i] == id && b.seen>>i&1 != 0
}

// Last returns an entity's newest row, and false if that was not in the given shape.
func (s *Store) Last(index uint32, shape *Shape) (delta.Row, bool) {
	if f := s.blocks[index/blockSize].face(shape.Role, int(index%blockSize)); f.shape == shape {
		return f.track.Last(), true
	}
	return delta.Row{}, false
}

// Record notes an entity's row: first for observers, then for its owner if it has one.
func (s *Store) Record(index, owner uint32, shape *Shape, row delta.Row) {
	b, i := s.blocks[index/blockSize], index%blockSize
	bit, role := uint64(1)<<i, shape.Role&1
	track := &b.tracks[role][i]
	b.seen |= bit
	if b.owners[i] != owner {
		b.forget(int(i))
		b.owners[i] = owner
	}
	if b.shapes[role][i] != shape {
		track.Release()
		b.shapes[role][i], *track = shape, shape.pool.New()
		if b.reset[role] |= bit; role == plan.Owner {
			mark(&b.eager, bit, shape.Predicted)
		} else {
			mark(&b.runs, bit, shape.runs)
			b.renewed = s.now
		}
	} else if track.Last().Equal(row) {
		return
	}
	track.Put(s.now, row)
	b.change[role][plane(s.now)] |= bit
}

// RecordPadded is Record for an observer's shape without blobs.
func (s *Store) RecordPadded(index, owner uint32, shape *Shape, row *delta.Vector) {
	b, i, groups := s.blocks[index/blockSize], index%blockSize, shape.groups
	f := b.face(plan.Observer, int(i))
	if f.shape != shape || b.owners[i] != owner {
		s.Record(index, owner, shape, delta.Row{Lanes: row.Lanes(len(shape.Row.Lanes))})
		return
	}
	if b.seen |= 1 << i; !f.track.LastPadded().Equal(row, groups) {
		f.track.PutPadded(s.now, row, groups)
		b.change[plan.Observer][plane(s.now)] |= 1 << i
	}
}

func (b *block) forget(i int) {
	for role := range roles {
		b.tracks[role][i].Release()
		b.shapes[role][i] = nil
	}
	b.owners[i] = 0
	b.eager &^= 1 << i
}

// End finishes the snapshot.
func (s *Store) End() {
	s.taken++
	s.latest = s.latest[:0]
	for _, b := range s.blocks {
		s.latest = append(s.latest, latest{b.change[plan.Observer][plane(s.now)], b.reset[plan.Observer]})
		gone, freed := b.live&^b.seen, &b.freed[s.taken%quarantine]
		detained := *freed & b.detained.Swap(0)
		if *freed != 0 {
			b.taken &^= *freed &^ detained
			s.roomAt = min(s.roomAt, b.number)
		}
		b.live, *freed = b.seen, gone|detained
		for i := range ones(gone) {
			b.forget(i)
			s.Gone(plan.Index(b.ids[i]))
		}
	}
	s.encodeAhead()
}

func mark(mask *uint64, bit uint64, set bool) {
	if *mask &^= bit; set {
		*mask |= bit
	}
}

// ones yields the positions of a mask's set bits, from the lowest.
func ones(mask uint64) func(yield func(int) bool) {
	return func(yield func(int) bool) {
		for ; mask != 0; mask &= mask - 1 {
			if !yield(bits.TrailingZeros64(mask) & (blockSize - 1)) {
				return
			}
		}
	}
}
