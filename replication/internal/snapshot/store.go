package snapshot

import (
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/history"
)

// This file has the server's record of recent snapshots, which all of its clients are served from.

const (
	roles = 2 // plan.Observer and plan.Owner
	// quarantine is how many snapshots a freed index waits, so that a generation takes long to recur.
	quarantine                           = history.Depth
	minTablesInterval, maxTablesInterval = 4, 128 // snapshots
	teleportModulus                      = 15     // keeps the count of teleports short on the wire
)

// Store holds the recent rows of every entity on a server, and allocates their ids.
// To take a snapshot, call Begin, then Record for each entity, then End.
type Store struct {
	// Initial returns an entity's current values for the shape's initial row.
	Initial func(index uint32, shape *Shape) delta.Row
	// OnDespawn is called for each entity that a snapshot no longer has.
	OnDespawn func(index uint32)

	// NextID, unless 0, is the id that Allocate gives next if it can.
	NextID uint32

	shapes         *Shapes
	finished       int64 // counts snapshots
	previous       int64 // the snapshot that was taken before now
	now            int64
	blocks         []*block
	latest         []latestChanges // parallel to blocks
	families       families
	firstFree      int // no earlier block has a free index
	trainer        *delta.Trainer
	tables         *delta.CodeTables // the trainer's, as last published
	publishedAt    int64             // the value of finished when tables were published
	encoders       []*Encoder
	preEncoder     *Encoder
	demands        []demand   // scratch for preEncode
	preEncodeGroup group      // stands for the block that is being pre-encoded
	measuring      decoder    // for Sender.Measure
	initialMu      sync.Mutex // held around Initial, which any encoder may call
}

// block holds the entities of 64 consecutive indices. Every mask has a bit for each.
type block struct {
	number         int
	allocated      uint64             // in use, or in quarantine
	live           uint64             // in use
	recorded       uint64             // recorded in this snapshot
	dormant        uint64             // count as recorded in every snapshot
	allowsRuns     uint64             // their observers' records can go in a delta.Run
	lastTrackStart int64              // the last snapshot in which an observer's track began
	freed          [quarantine]uint64 // the indices in quarantine, by snapshot
	changeMasks

	// retained indices must not be reused yet, since messages to their last entity have yet to reach some client.
	retained atomic.Uint64

	ids, owners, spawnKeys [blockSize]uint32
	teleports              [blockSize]uint8
	shapes                 [roles][blockSize]*Shape
	tracks                 [roles]history.Tracks // have a row for each change
}

// changeMasks says which of 64 entities have changed in recent snapshots, for each role.
type changeMasks struct {
	predicted uint64                       // sent to their owner even when unchanged, so that it can check its prediction
	reset     [roles]uint64                // their header, family or initial row is new in this snapshot
	changed   [roles][history.Depth]uint64 // by snapshot: their row differs from the one before
}

// latestChanges is a block's observer masks for the newest snapshot. Those of all blocks are in one
// slice, for sparse groups to read.
type latestChanges struct{ changed, reset uint64 }

// entityRows is an entity's shape and recent rows for one role.
type entityRows struct {
	shape *Shape
	track *history.Track
}

func (b *block) rows(role plan.Role, i int) entityRows {
	return entityRows{b.shapes[role&1][i&(blockSize-1)], &b.tracks[role&1][i&(blockSize-1)]}
}

func (b *block) header(role plan.Role, i int) EntityHeader {
	h := EntityHeader{ID: b.ids[i], Owner: b.owners[i], Teleports: b.teleports[i], Shape: b.shapes[role][i]}
	if role == plan.Owner {
		h.SpawnKey = b.spawnKeys[i]
	}
	return h
}

// ringIndex returns a snapshot's position in the arrays that are indexed by snapshot.
func ringIndex(snapshot int64) int64 { return snapshot & (history.Depth - 1) }

// NewStore returns an empty store.
func NewStore(shapes *Shapes) *Store {
	s := &Store{shapes: shapes, trainer: new(delta.Trainer), tables: delta.DefaultTables}
	s.families.descendants = map[uint32][]uint32{}
	s.preEncoder = &Encoder{store: s}
	return s
}

// StartAfter makes an empty store's first snapshot the one after last.
func (s *Store) StartAfter(last int64) { s.now = last }

// Now returns the number of the newest snapshot.
func (s *Store) Now() int64 { return s.now }

// SnapshotCount counts the snapshots that have been finished.
func (s *Store) SnapshotCount() int64 { return s.finished }

// AllVisible appends the masks of a client that sees every entity.
func (s *Store) AllVisible(masks []plan.VisibleMask) []plan.VisibleMask {
	for _, b := range s.blocks {
		if b.live != 0 {
			masks = append(masks, plan.VisibleMask{Block: b.number, Bits: b.live})
		}
	}
	return masks
}

// Teleport notes that an entity has teleported since the last snapshot. Call it between Begin and Record.
func (s *Store) Teleport(index uint32) {
	b, i := s.blocks[index/blockSize], int(index%blockSize)
	b.release(i)
	b.teleports[i] = (b.teleports[i] + 1) % teleportModulus
}

// Restart has every client sent an entity without a baseline, and so with its header, family and initial row. Call it between Begin and End.
func (s *Store) Restart(index uint32) {
	b, bit := s.blocks[index/blockSize], uint64(1)<<(index%blockSize)
	b.reset[plan.Observer] |= bit
	b.reset[plan.Owner] |= bit
}

// SetDormant says whether an entity counts as recorded and unchanged in every snapshot. It may still be
// given a Record. To despawn it, make it not dormant and do not record it. Call it outside Begin and End.
func (s *Store) SetDormant(index uint32, dormant bool) {
	assignBit(&s.blocks[index/blockSize].dormant, 1<<(index%blockSize), dormant)
}

// Teleports returns a number that changes whenever an entity teleports.
func (s *Store) Teleports(id uint32) uint8 {
	return s.blocks[plan.Index(id)/blockSize].teleports[plan.Index(id)%blockSize]
}

// Begin starts a later snapshot. Any that it skips count as unchanged. An entity that is not recorded before End has despawned.
func (s *Store) Begin(snapshot int64) {
	s.trainTables()
	s.previous, s.now = s.now, snapshot
	s.families.changed = s.families.changed[:0]
	for _, b := range s.blocks {
		b.recorded, b.reset = b.dormant, [roles]uint64{}
		for n := s.previous + 1; n <= s.now; n++ {
			b.changed[plan.Observer][ringIndex(n)], b.changed[plan.Owner][ringIndex(n)] = 0, 0
		}
	}
}

// trainTables improves the code tables. Clients share records only while they have the same
// tables, so new ones are published to all at once, and less often as the match goes on.
func (s *Store) trainTables() {
	s.trainer.Step()
	if best := s.trainer.Tables(); best != s.tables && s.finished >= s.publishedAt+min(max(s.finished/8, minTablesInterval), maxTablesInterval) {
		s.tables, s.publishedAt = best, s.finished
	}
}

// Has reports whether an entity is in the newest snapshot.
func (s *Store) Has(id uint32) bool {
	b, i := s.blocks[plan.Index(id)/blockSize], plan.Index(id)%blockSize
	return b.ids[i] == id && b.recorded>>i&1 != 0
}

// Last returns an entity's newest row, and false if that was not in the given shape.
func (s *Store) Last(index uint32, shape *Shape) (delta.Row, bool) {
	if rows := s.blocks[index/blockSize].rows(shape.Role, int(index%blockSize)); rows.shape == shape {
		return rows.track.Last(), true
	}
	return delta.Row{}, false
}

// Record notes an entity's row: first for observers, then for its owner if it has one.
func (s *Store) Record(index, owner uint32, shape *Shape, row delta.Row) {
	b, i := s.blocks[index/blockSize], index%blockSize
	bit, role := uint64(1)<<i, shape.Role&1
	track := &b.tracks[role][i]
	b.recorded |= bit
	if b.owners[i] != owner {
		b.release(int(i))
		b.owners[i] = owner
	}
	if b.shapes[role][i] != shape {
		track.Release()
		b.shapes[role][i] = shape
		*track = shape.pool.New()
		b.reset[role] |= bit
		if role == plan.Owner {
			assignBit(&b.predicted, bit, shape.Predicted)
		} else {
			assignBit(&b.allowsRuns, bit, shape.allowsRuns)
			b.lastTrackStart = s.now
		}
	} else if track.Last().Equal(row) {
		return
	}
	track.Put(s.now, row)
	b.changed[role][ringIndex(s.now)] |= bit
}

// RecordPadded is Record for an observer's shape without blobs.
func (s *Store) RecordPadded(index, owner uint32, shape *Shape, row *delta.Vector) {
	b, i, vectors := s.blocks[index/blockSize], index%blockSize, shape.vectors
	rows := b.rows(plan.Observer, int(i))
	if rows.shape != shape || b.owners[i] != owner {
		s.Record(index, owner, shape, delta.Row{Lanes: row.Lanes(len(shape.Row.Lanes))})
		return
	}
	b.recorded |= 1 << i
	if !rows.track.LastPadded().Equal(row, vectors) {
		rows.track.PutPadded(s.now, row, vectors)
		b.changed[plan.Observer][ringIndex(s.now)] |= 1 << i
	}
}

// release drops an entity's rows, so that its next Record starts afresh, with a new header.
func (b *block) release(i int) {
	for role := range roles {
		b.tracks[role][i].Release()
		b.shapes[role][i] = nil
	}
	b.owners[i] = 0
	b.predicted &^= 1 << i
}

// End finishes the snapshot. It despawns the entities that were not recorded, and frees the indices whose quarantine is over.
func (s *Store) End() {
	s.finished++
	s.latest = s.latest[:0]
	for _, b := range s.blocks {
		s.latest = append(s.latest, latestChanges{b.changed[plan.Observer][ringIndex(s.now)], b.reset[plan.Observer]})
		gone := b.live &^ b.recorded
		freed := &b.freed[s.finished%quarantine]
		retained := *freed & b.retained.Swap(0)
		if *freed != 0 {
			b.allocated &^= *freed &^ retained
			s.firstFree = min(s.firstFree, b.number)
		}
		b.live, *freed = b.recorded, gone|retained
		for i := range setBits(gone) {
			b.release(i)
			s.OnDespawn(plan.Index(b.ids[i]))
		}
	}
	s.preEncode()
}

func assignBit(mask *uint64, bit uint64, set bool) {
	*mask &^= bit
	if set {
		*mask |= bit
	}
}

// setBits yields the positions of a mask's set bits, from the lowest.
func setBits(mask uint64) func(yield func(int) bool) {
	return func(yield func(int) bool) {
		for ; mask != 0; mask &= mask - 1 {
			if !yield(bits.TrailingZeros64(mask) & (blockSize - 1)) {
				return
			}
		}
	}
}
