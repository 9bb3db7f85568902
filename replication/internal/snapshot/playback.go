package snapshot

import "github.com/oyako-net/oyako/internal/ecs/plan"

// maxWanted bounds the indices that can be asked for, since all below one take memory.
const maxWanted = 1 << 17

// StartAfter makes an empty store's first snapshot the one after last.
func (s *Store) StartAfter(last int64) { s.now = last }

// Teleports returns a number that changes whenever an entity teleports.
func (s *Store) Teleports(id uint32) uint8 {
	return s.blocks[plan.Index(id)/blockSize].warps[plan.Index(id)%blockSize]
}

func (s *Store) allocateWanted() (id uint32, ok bool) {
	id, s.NextID = s.NextID, 0
	index := int(plan.Index(id))
	if id>>indexBits == 0 || index >= maxWanted {
		return 0, false
	}
	for len(s.blocks) <= index/blockSize {
		s.blocks = append(s.blocks, &block{number: len(s.blocks)})
	}
	b, i := s.blocks[index/blockSize], index%blockSize
	if b.taken>>i&1 != 0 || b.ids[i] == id {
		return 0, false
	}
	b.taken |= 1 << i
	b.live |= 1 << i
	b.ids[i], b.keys[i], b.warps[i] = id, 0, 0
	return id, true
}
