package snapshot

import (
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// This file hands out ids, and takes them back.

const (
	// maxNextIndex bounds the index in Store.NextID, since all indices below it take memory.
	maxNextIndex = 1 << 17
	// quarantine is how many snapshots a freed index waits, so that a generation takes long to recur.
	quarantine = 32
)

// indexAllocator is the store's record of free indices.
type indexAllocator struct {
	firstFree   int                  // no earlier block has a free index
	quarantined [quarantine][]uint32 // by the count of snapshots at which they were freed
	anyRetained atomic.Bool          // in any block
}

// blockAllocation is a block's part of that.
type blockAllocation struct {
	allocated uint64 // in use, or in quarantine
	// retained indices must not be reused yet, since messages to their last entity have yet to reach some client.
	retained atomic.Uint64
}

// Allocate returns the id for a new entity, or 0 beyond MaxEntities. It takes NextID, which playback
// sets, if that is free; otherwise the lowest free index, to keep blocks full.
func (s *Store) Allocate(spawnKey uint32) uint32 {
	id := s.NextID
	s.NextID = 0
	if index := plan.Index(id); id>>indexBits != 0 && index < maxNextIndex {
		b, i := s.ensureBlock(int(index/blockSize)), index%blockSize
		if b.allocated>>i&1 == 0 && b.ids[i] != id {
			return s.allocate(id, 0)
		}
	}

	for s.firstFree < len(s.blocks) && ^s.blocks[s.firstFree].allocated == 0 {
		s.firstFree++
	}
	if s.firstFree == MaxEntities/blockSize {
		return 0
	}
	b := s.ensureBlock(s.firstFree)
	i := bits.TrailingZeros64(^b.allocated)
	generation := b.ids[i]>>indexBits%(generations-1) + 1
	return s.allocate(generation<<indexBits|uint32(s.firstFree*blockSize+i), spawnKey)
}

func (s *Store) ensureBlock(number int) *block {
	for len(s.blocks) <= number {
		s.addBlock()
	}
	return s.blocks[number]
}

func (s *Store) allocate(id, spawnKey uint32) uint32 {
	b, i := s.locate(plan.Index(id))
	b.allocated |= 1 << i
	b.ids[i], b.spawnKeys[i], b.teleports[i] = id, spawnKey, 0
	addSlot(s.awake, int(plan.Index(id)))
	s.listAwake(int(plan.Index(id) / blockSize))
	return id
}

func (s *Store) idAt(index uint32) uint32 { return s.blocks[index/blockSize].ids[index%blockSize] }

func (s *Store) quarantine(index uint32) {
	list := &s.quarantined[s.finished%quarantine]
	*list = append(*list, index)
}

// retain keeps an index from being freed by the next snapshot. Senders may call it concurrently.
func (s *Store) retain(index uint32) {
	b, i := s.locate(index)
	b.retained.Or(1 << i)
	s.anyRetained.Store(true)
}

// endQuarantines frees the indices that have waited long enough. One that is retained waits again.
func (s *Store) endQuarantines() {
	list := &s.quarantined[s.finished%quarantine]
	*list = slices.DeleteFunc(*list, func(index uint32) bool {
		b, i := s.locate(index)
		if b.retained.Load()>>i&1 != 0 {
			return false
		}
		b.allocated &^= 1 << i
		s.firstFree = min(s.firstFree, int(index/blockSize))
		return true
	})
	if s.anyRetained.Swap(false) {
		for _, b := range s.blocks {
			b.retained.Store(0)
		}
	}
}

// listSpawned makes live the entities that have been recorded for the first time.
func (s *Store) listSpawned() {
	slices.Sort(s.disturbedBlocks)
	s.spawned = s.spawned[:0]
	for _, number := range s.disturbedBlocks {
		if spawned := s.reset[plan.Observer][number] &^ s.live[number] &^ s.unrecorded[number]; spawned != 0 {
			s.live[number] |= spawned
			s.spawned = append(s.spawned, plan.VisibleMask{Block: number, Bits: spawned})
		}
	}
}
