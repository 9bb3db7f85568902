package snapshot

import (
	"math/bits"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// maxNextIndex bounds the index in Store.NextID, since all indices below it take memory.
const maxNextIndex = 1 << 17

// Allocate returns the id for a new entity, or 0 beyond MaxEntities. It takes NextID, which playback
// sets, if that is free; otherwise the lowest free index, to keep blocks full.
func (s *Store) Allocate(spawnKey uint32) uint32 {
	id := s.NextID
	s.NextID = 0
	if index := int(plan.Index(id)); id>>indexBits != 0 && index < maxNextIndex {
		b, i := s.ensureBlock(index/blockSize), index%blockSize
		if b.allocated>>i&1 == 0 && b.ids[i] != id {
			return b.allocate(i, id, 0)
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
	return b.allocate(i, generation<<indexBits|uint32(b.number*blockSize+i), spawnKey)
}

func (s *Store) ensureBlock(number int) *block {
	for len(s.blocks) <= number {
		s.blocks = append(s.blocks, &block{number: len(s.blocks)})
	}
	return s.blocks[number]
}

func (b *block) allocate(i int, id, spawnKey uint32) uint32 {
	b.allocated |= 1 << i
	b.live |= 1 << i
	b.ids[i], b.spawnKeys[i], b.teleports[i] = id, spawnKey, 0
	return id
}
