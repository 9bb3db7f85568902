package snapshot

import (
	"math/bits"
	"slices"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// This file assigns slots. A client has each entity in one of the 64 slots of a group. A dense group
// is a block, with each entity at its own position, so that clients share whole runs of
// records. A sparse group packs entities from blocks of which the client sees too little.
//
// An entity has at most one slot. It keeps it until the client has acknowledged its
// removal, so the updates of a slot and those of an entity come in the same order.

// maxSparseGroups is how many sparse groups a client may have. They are numbered from -1 down, and searched one by one.
const maxSparseGroups = 64

// slotID is 64 times a group's number, plus a slot. In a dense group it equals the entity's index.
type slotID int32

func makeSlotID(group, slot int) slotID { return slotID(group*blockSize + slot) }
func (s slotID) group() int             { return int(s >> blockBits) }
func (s slotID) slot() int              { return int(s & (blockSize - 1)) }

// sparseGroup is the extra state of a sparse group: its entities, and their change masks, gathered from their blocks.
type sparseGroup struct {
	used   uint64
	index  [blockSize]uint32 // of the entity in each slot
	latest latestChanges     // as claimVisible has gathered them
	changeMasks
}

// assignSlots sets each group's nextVisible, and finds slots for the visible entities that have none.
func (s *Sender) assignSlots(masks []plan.VisibleMask, enc *Encoder) {
	if missing := len(s.store.blocks) - len(enc.unassigned); missing > 0 {
		enc.unassigned = append(enc.unassigned, make([]uint64, missing)...)
	}
	unassigned := enc.unassigned
	for _, mask := range masks {
		unassigned[mask.Block] = mask.Bits
	}
	for _, g := range s.groups { // the sparse ones come first
		if g.sparse != nil {
			g.nextVisible = g.sparse.claimVisible(unassigned, s.store.latest)
		} else {
			g.nextVisible = unassigned[g.number]
			unassigned[g.number] = 0
		}
	}
	for _, mask := range masks {
		if entering := unassigned[mask.Block]; entering != 0 {
			unassigned[mask.Block] = 0
			s.allocateSlots(s.store.blocks[mask.Block], entering)
		}
	}
}

// claimVisible clears the group's entities from unassigned, and returns the slots of those that
// were in it. It also gathers the group's latest changes for observers.
func (sparse *sparseGroup) claimVisible(unassigned []uint64, latest []latestChanges) (seen uint64) {
	// Separate short loops over all slots stay in registers, and have no branches to mispredict.
	indices := sparse.index[:bits.Len64(sparse.used)]
	for _, index := range slices.Backward(indices) {
		seen = seen<<1 | unassigned[index/blockSize]>>(index%blockSize)&1
	}
	var changed, reset uint64
	for _, index := range slices.Backward(indices) {
		changes := &latest[index/blockSize]
		changed, reset = changed<<1|changes.changed>>(index%blockSize)&1, reset<<1|changes.reset>>(index%blockSize)&1
	}
	sparse.latest.changed, sparse.latest.reset = changed, reset
	seen &= sparse.used
	for slot, index := range indices {
		unassigned[index/blockSize] &^= seen >> (slot & (blockSize - 1)) & 1 << (index % blockSize)
	}
	return seen
}

// updateSparseChanges brings a sparse group's change masks up to date. It gathers
// the owner's masks only for entities that are, or may have become, the client's.
func (g *group) updateSparseChanges(last, now int64) {
	sparse := g.sparse
	for n := last + 1; n < now; n++ {
		sparse.changed[plan.Observer][ringIndex(n)], sparse.changed[plan.Owner][ringIndex(n)] = 0, 0
	}
	sparse.changed[plan.Observer][ringIndex(now)], sparse.reset[plan.Observer] = sparse.latest.changed, sparse.latest.reset
	var changed, reset, predicted uint64
	for slot := range setBits(g.nextVisible & (g.owned | ^g.visible | sparse.reset[plan.Observer])) {
		b, i := g.locate(slot)
		changed |= b.changed[plan.Owner][ringIndex(now)] >> i & 1 << slot
		reset |= b.reset[plan.Owner] >> i & 1 << slot
		predicted |= b.predicted >> i & 1 << slot
	}
	sparse.changed[plan.Owner][ringIndex(now)], sparse.reset[plan.Owner], sparse.predicted = changed, reset, predicted
}

// allocateSlots puts a block's newly visible entities in sparse groups if they are under half of it,
// and otherwise in its dense group.
func (s *Sender) allocateSlots(b *block, entering uint64) {
	for ; entering != 0 && 2*bits.OnesCount64(entering) < bits.OnesCount64(b.live); entering &= entering - 1 {
		g := s.sparseWithFreeSlot()
		if g == nil {
			break
		}
		slot := bits.TrailingZeros64(^g.sparse.used)
		g.sparse.index[slot] = uint32(b.number*blockSize + bits.TrailingZeros64(entering))
		g.sparse.used |= 1 << slot
		g.nextVisible |= 1 << slot
	}
	if entering != 0 {
		s.denseGroup(b.number).nextVisible = entering
	}
}

// sparseWithFreeSlot returns a sparse group with a free slot, or nil if there can be none.
func (s *Sender) sparseWithFreeSlot() *group {
	at, _ := searchGroups(s.groups, 0)
	for number := -1; number >= -maxSparseGroups; number-- {
		if at == 0 || s.groups[at-1].number != number {
			return s.insert(at, number)
		}
		at--
		if ^s.groups[at].sparse.used != 0 {
			return s.groups[at]
		}
	}
	return nil
}

// denseGroup returns a block's group, and adds it if it is missing.
func (s *Sender) denseGroup(block int) *group {
	at, ok := searchGroups(s.groups, block)
	if !ok {
		return s.insert(at, block)
	}
	return s.groups[at]
}

func searchGroups(groups []*group, number int) (at int, ok bool) {
	return slices.BinarySearchFunc(groups, number, func(g *group, number int) int { return g.number - number })
}

// findSlot returns an entity's slot, or the one that it would have in an existing dense group. Otherwise g is nil.
func findSlot(groups []*group, index uint32) (g *group, slot int) {
	for i := 0; i < len(groups) && groups[i].sparse != nil; i++ {
		for slot, occupant := range &groups[i].sparse.index {
			if occupant == index && groups[i].sparse.used>>slot&1 != 0 {
				return groups[i], slot
			}
		}
	}
	if at, ok := searchGroups(groups, int(index/blockSize)); ok {
		return groups[at], int(index % blockSize)
	}
	return nil, 0
}

// insert adds an empty group, which ignores the acks of earlier snapshots.
func (s *Sender) insert(at, number int) *group {
	g := s.groupPool.get()
	if g.slotArrays == nil {
		g.slotArrays = s.arraysPool.get()
	}
	g.groupState = groupState{number: number, blocks: &s.store.blocks, createdAt: s.store.now, restartBound: s.store.now}
	if number >= 0 {
		g.block = s.store.blocks[number]
		g.changes = &g.block.changeMasks
	} else {
		g.sparse = s.sparsePool.get()
		g.changes = &g.sparse.changeMasks
	}
	s.groups = slices.Insert(s.groups, at, g)
	return g
}

// freeSlots frees the slots that the client no longer needs. If that is all of them, it recycles the group and reports true.
func (s *Sender) freeSlots(g *group) (empty bool) {
	used := g.visible | g.mayHave
	if g.sparse != nil {
		g.sparse.used &= used
		g.removalDelayed &= used
		g.deferred &= used
		g.hadOversizeTurn &= used
	}
	if used != 0 {
		return false
	}
	s.groupPool.put(g)
	if g.sparse != nil {
		s.sparsePool.put(g.sparse)
	}
	return true
}

// slabPool is a free list that allocates in slabs, so that its values are close in memory and some are in reserve.
type slabPool[T any] struct {
	free     []*T
	capacity int
}

// get returns a zero value, or one that has been put back.
func (s *slabPool[T]) get() *T {
	if len(s.free) == 0 {
		slab := make([]T, s.capacity/2+4)
		s.capacity += len(slab)
		s.free = slices.Grow(s.free, s.capacity)
		for i := range slab {
			s.put(&slab[len(slab)-1-i])
		}
	}
	last := s.free[len(s.free)-1]
	s.free = s.free[:len(s.free)-1]
	return last
}

func (s *slabPool[T]) put(item *T) { s.free = append(s.free, item) }
