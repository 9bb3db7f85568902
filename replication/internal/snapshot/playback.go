package snapshot

import "github.com/oyako-net/oyako/internal/ecs/plan"

// This file has what recording and playback need of a store: its snapshot numbers, ids and teleports.

// maxNextIndex bounds the index in Store.NextID, since all indices below it take memory.
const maxNextIndex = 1 << 17

// StartAfter makes an empty store's first snapshot the one after last.
func (s *Store) StartAfter(last int64) { s.now = last }

// Teleports returns a number that changes whenever an entity teleports.
func (s *Store) Teleports(id uint32) uint8 {
	return s.blocks[plan.Index(id)/blockSize].teleports[plan.Index(id)%blockSize]
}

// allocateNextID allocates and clears NextID. It reports false if that is not set or not available.
func (s *Store) allocateNextID() (id uint32, ok bool) {
	id, s.NextID = s.NextID, 0
	index := int(plan.Index(id))
	if id>>indexBits == 0 || index >= maxNextIndex {
		return 0, false
	}
	for len(s.blocks) <= index/blockSize {
		s.blocks = append(s.blocks, &block{number: len(s.blocks)})
	}
	b, i := s.blocks[index/blockSize], index%blockSize
	if b.allocated>>i&1 != 0 || b.ids[i] == id {
		return 0, false
	}
	b.allocated |= 1 << i
	b.live |= 1 << i
	b.ids[i], b.spawnKeys[i], b.teleports[i] = id, 0, 0
	return id, true
}
