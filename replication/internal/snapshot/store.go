package snapshot

import (
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/history"
)

// This file has the server's record of recent snapshots, which all of its clients are served from.

const (
	roles                                = 2      // plan.Observer and plan.Owner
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

	shapes   *Shapes
	now      int64 // the newest snapshot's number; numbers follow the ticks, and so may skip
	previous int64 // the number of the snapshot that was taken before
	finished int64 // counts the snapshots that have been taken, and never skips

	blocks    []*block
	pages     []*storePage
	histories [roles]*history.History // an entity's slot is its index
	families  families
	indexAllocator

	// Masks of entities, by block.
	live       []uint64        // in the newest snapshot
	awake      []uint64        // allocated, not despawned and not dormant
	unrecorded []uint64        // of awake, since Begin
	reset      [roles][]uint64 // their header, family or initial row is new in this snapshot
	changed    []uint64        // for observers, in this snapshot; a copy of the history's that stays in the cache
	disturbed  []uint64        // reset in either role, or despawned in this snapshot

	awakeBlocks     []int              // those that have any in awake, or had at Begin
	changedPages    []*storePage       // in this snapshot
	disturbedBlocks []int              // those that have any in disturbed
	spawned         []plan.VisibleMask // new in this snapshot
	changedRows     int                // for observers, in this snapshot

	trainer     *delta.Trainer
	tables      *delta.CodeTables // the trainer's, as last published
	publishedAt int64             // the value of finished when tables were published
	encoders    []*Encoder
	preEncoding preEncoding
	measuring   decoder    // for Sender.Measure
	initialMu   sync.Mutex // held around Initial, which any encoder may call
}

// block holds the headers of the entities of 64 consecutive indices.
type block struct {
	shapes                 [roles][blockSize]*Shape
	ids, owners, spawnKeys [blockSize]uint32
	teleports              [blockSize]uint8
	isListedAwake          bool // it is in awakeBlocks
	blockAllocation
}

// storePage is what the store knows of the entities of one direct page, as observers get them.
type storePage struct {
	formats        formatSets
	changedAt      int64 // the last snapshot that changed any row
	changedVectors int   // in those rows
	sectionWidth   int   // as of then
}

// NewStore returns an empty store.
func NewStore(shapes *Shapes) *Store {
	s := &Store{shapes: shapes, trainer: new(delta.Trainer), tables: delta.DefaultTables}
	for role := range roles {
		s.histories[role] = history.New(shapes.depth)
	}
	s.families.descendants = map[uint32][]uint32{}
	return s
}

// addBlock makes room for 64 more indices.
func (s *Store) addBlock() {
	if len(s.blocks)%pageWords == 0 {
		s.pages = append(s.pages, &storePage{sectionWidth: pageWords})
	}
	s.blocks = append(s.blocks, new(block))
	for _, masks := range []*[]uint64{&s.live, &s.awake, &s.unrecorded, &s.reset[plan.Observer], &s.reset[plan.Owner], &s.changed, &s.disturbed} {
		*masks = append(*masks, 0)
	}
	for _, h := range s.histories {
		h.Grow(len(s.blocks))
	}
}

func (s *Store) locate(index uint32) (b *block, i int) {
	return s.blocks[index/blockSize], int(index % blockSize)
}

func (s *Store) shape(role plan.Role, index uint32) *Shape {
	return s.blocks[index/blockSize].shapes[role][index%blockSize]
}

func (s *Store) header(role plan.Role, index uint32) EntityHeader {
	b, i := s.locate(index)
	h := EntityHeader{ID: b.ids[i], Owner: b.owners[i], Teleports: b.teleports[i], Shape: b.shapes[role][i]}
	if role == plan.Owner || h.Shape.PredictedByAll {
		h.SpawnKey = b.spawnKeys[i]
	}
	return h
}

// rowAt returns a live entity's row as of a snapshot.
func (s *Store) rowAt(role plan.Role, index uint32, snapshot int64) delta.Row {
	return s.histories[role].At(int(index), snapshot, len(s.shape(role, index).Row.Lanes))
}

// StartAfter makes an empty store's first snapshot the one after last.
func (s *Store) StartAfter(last int64) { s.now = last }

// Now returns the number of the newest snapshot.
func (s *Store) Now() int64 { return s.now }

// SnapshotCount counts the snapshots that have been finished.
func (s *Store) SnapshotCount() int64 { return s.finished }

// Has reports whether an entity is in the newest snapshot.
func (s *Store) Has(id uint32) bool {
	return s.idAt(plan.Index(id)) == id && hasSlot(s.live, int(plan.Index(id)))
}

// Teleports returns a number that changes whenever an entity teleports.
func (s *Store) Teleports(id uint32) uint8 {
	b, i := s.locate(plan.Index(id))
	return b.teleports[i]
}

// Last returns an entity's newest row, which must not be changed, and false if that was not in the given shape.
func (s *Store) Last(index uint32, shape *Shape) (delta.Row, bool) {
	if s.shape(shape.Role, index) != shape {
		return delta.Row{}, false
	}
	return s.rowAt(shape.Role, index, s.now), true
}

// LastBlobs returns the blobs of that row, or nil.
func (s *Store) LastBlobs(index uint32, shape *Shape) []string {
	if s.shape(shape.Role, index) != shape {
		return nil
	}
	return s.histories[shape.Role].NewestBlobs(int(index))
}

// Begin starts a later snapshot. Any that it skips count as unchanged.
// An entity that is neither dormant nor recorded before End has despawned.
func (s *Store) Begin(snapshot int64) {
	s.trainTables()
	for _, number := range s.histories[plan.Observer].ChangedBlocks(s.now) {
		s.changed[number] = 0
	}
	s.previous, s.now = s.now, snapshot
	maxAge := int64(shortMaxAge)
	for _, enc := range s.encoders {
		maxAge = max(maxAge, enc.maxAge)
		enc.maxAge = 0
	}
	for _, h := range s.histories {
		h.Forget(snapshot - maxAge)
		h.Advance(snapshot)
	}
	for _, number := range s.disturbedBlocks {
		s.reset[plan.Observer][number], s.reset[plan.Owner][number], s.disturbed[number] = 0, 0, 0
	}
	s.awakeBlocks = slices.DeleteFunc(s.awakeBlocks, func(number int) bool {
		s.unrecorded[number] = s.awake[number]
		if s.awake[number] == 0 {
			s.blocks[number].isListedAwake = false
		}
		return s.awake[number] == 0
	})
	s.disturbedBlocks, s.families.changed = s.disturbedBlocks[:0], s.families.changed[:0]
}

// trainTables improves the code tables. Clients share records only while they have the same
// tables, so new ones are published to all at once, and less often as the match goes on.
func (s *Store) trainTables() {
	s.trainer.Step()
	if best := s.trainer.Tables(); best != s.tables && s.finished >= s.publishedAt+min(max(s.finished/8, minTablesInterval), maxTablesInterval) {
		s.tables, s.publishedAt = best, s.finished
	}
}

// SetDormant says whether an entity stays in every snapshot, unchanged, without being recorded.
// It must have been recorded once. To despawn a dormant entity, wake it and do not record it.
func (s *Store) SetDormant(index uint32, dormant bool) {
	number, bit := index/blockSize, uint64(1)<<(index%blockSize)
	if wasDormant := s.awake[number]&bit == 0; dormant != wasDormant {
		assignBit(&s.awake[number], bit, !dormant)
		assignBit(&s.unrecorded[number], bit, !dormant)
		s.listAwake(int(number))
	}
}

func (s *Store) listAwake(number int) {
	if b := s.blocks[number]; !b.isListedAwake {
		b.isListedAwake = true
		s.awakeBlocks = append(s.awakeBlocks, number)
	}
}

// Teleport notes that an entity has teleported since the last snapshot. Call it between Begin and Record.
func (s *Store) Teleport(index uint32) {
	s.release(index)
	b, i := s.locate(index)
	b.teleports[i] = (b.teleports[i] + 1) % teleportModulus
}

// Restart has every client sent an entity without a baseline, and so with its header, family and initial row.
// Call it after Begin, and before any sender advances.
func (s *Store) Restart(index uint32) {
	s.disturb(index)
	addSlot(s.reset[plan.Observer], int(index))
	addSlot(s.reset[plan.Owner], int(index))
}

func (s *Store) disturb(index uint32) {
	if number := int(index / blockSize); s.disturbed[number] == 0 {
		s.disturbedBlocks = append(s.disturbedBlocks, number)
	}
	addSlot(s.disturbed, int(index))
}

// Record notes an entity's row: first for observers, then for its owner if it has one.
func (s *Store) Record(index, owner uint32, shape *Shape, row delta.Row) {
	b, i := s.locate(index)
	role, h := shape.Role, s.histories[shape.Role]
	removeSlot(s.unrecorded, int(index))
	if b.owners[i] != owner {
		s.release(index)
		b.owners[i] = owner
	}
	switch {
	case b.shapes[role][i] != shape:
		b.shapes[role][i] = shape
		h.Start(int(index), s.now, row)
		s.disturb(index)
		addSlot(s.reset[role], int(index))
		if role == plan.Observer {
			s.pages[index/pageSize].formats.assign(int(index%pageSize), shape.format)
		}
	case !h.At(int(index), s.now, len(row.Lanes)).Equal(row):
		h.Put(int(index), s.now, row)
	}
}

// RecordBlobs is Record for observers, but may leave the lanes to RecordLanes.
func (s *Store) RecordBlobs(index, owner uint32, shape *Shape, row delta.Row) {
	b, i := s.locate(index)
	if b.owners[i] != owner || b.shapes[plan.Observer][i] != shape || !slices.Equal(row.Blobs, s.LastBlobs(index, shape)) {
		s.Record(index, owner, shape, row)
	}
	removeSlot(s.unrecorded, int(index))
}

// Keep is the first half of a quicker Record, which RecordLanes completes. It is for entities
// without an owner whose header and blobs are as they were. Of up to 64 indices, it takes those in a mask.
func (s *Store) Keep(indices []uint32, mask uint64) {
	if mask == math.MaxUint64 && inOneBlock(indices) { // as they mostly are, unless many have come and gone
		s.unrecorded[indices[0]/blockSize] = 0
		return
	}
	number, kept := uint32(0), uint64(0)
	for ; mask != 0; mask &= mask - 1 {
		index := indices[bits.TrailingZeros64(mask)]
		if index/blockSize != number {
			s.unrecorded[number] &^= kept
			number, kept = index/blockSize, 0
		}
		kept |= 1 << (index % blockSize)
	}
	if kept != 0 {
		s.unrecorded[number] &^= kept
	}
}

func inOneBlock(indices []uint32) bool {
	first, differ := indices[0], uint32(0)
	for _, index := range indices {
		differ |= index ^ first
	}
	return differ < blockSize
}

// RecordLanes notes the lanes of entities that have been kept or recorded in a shape. Their padded rows lie end to end.
func (s *Store) RecordLanes(indices []uint32, shape *Shape, rows *delta.Vector) {
	s.histories[plan.Observer].PutChanged(indices, s.now, rows, shape.format.vectors)
}

// release drops an entity's rows, so that its next Record starts afresh, with a new header.
func (s *Store) release(index uint32) {
	b, i := s.locate(index)
	for role, h := range s.histories {
		h.Release(int(index))
		b.shapes[role][i] = nil
	}
	b.owners[i] = 0
}

// End finishes the snapshot. It despawns the entities that were not recorded, and frees the indices whose quarantine is over.
func (s *Store) End() {
	s.finished++
	s.endQuarantines()
	for _, number := range s.awakeBlocks {
		for i := range history.SetBits(s.unrecorded[number]) {
			s.despawn(uint32(number*blockSize + i))
		}
	}
	s.listSpawned()
	s.countChanges()
	s.planPreEncoding()
}

// countChanges sets changed and changedRows, and fits each page's sections to how much of it has changed.
func (s *Store) countChanges() {
	h := s.histories[plan.Observer]
	s.changedRows, s.changedPages = 0, s.changedPages[:0]
	for _, number := range h.ChangedBlocks(s.now) {
		p, changed := s.pages[number/pageWords], h.Changed(s.now)[number]
		if p.changedAt != s.now {
			p.sectionWidth = p.sectionWidthAt(s.now)
			p.changedAt, p.changedVectors = s.now, 0
			s.changedPages = append(s.changedPages, p)
		}
		s.changed[number] = changed
		s.changedRows += bits.OnesCount64(changed)
		for i := range p.formats {
			p.changedVectors += bits.OnesCount64(changed&p.formats[i].slots[number%pageWords]) * p.formats[i].format.vectors
		}
	}
	for _, p := range s.changedPages {
		p.adjustSectionWidth()
	}
}

func (s *Store) despawn(index uint32) {
	s.release(index)
	s.disturb(index)
	removeSlot(s.live, int(index))
	removeSlot(s.awake, int(index))
	s.pages[index/pageSize].formats.assign(int(index%pageSize), nil)
	s.quarantine(index)
	s.OnDespawn(index)
}
