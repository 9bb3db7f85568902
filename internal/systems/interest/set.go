package interest

import (
	"math/bits"
	"slices"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// indexSet is a bit set of indices. Draining it takes time by what it holds, not by its capacity.
type indexSet struct {
	blocks  []uint64
	written []uint64 // a bit for each block that may not be empty
}

// grow makes room for the indices below a limit.
func (s *indexSet) grow(limit int) {
	if len(s.blocks) <= limit/64 {
		s.blocks = extend(s.blocks, limit/64+1)
		s.written = extend(s.written, len(s.blocks)/64+1)
	}
}

// extend returns a slice with zero values added, up to a length.
func extend[T any](s []T, length int) []T {
	old := len(s)
	if length > old {
		s = slices.Grow(s, length-old)[:length]
		clear(s[old:])
	}
	return s
}

func (s *indexSet) has(index uint32) bool { return s.blocks[index/64]>>(index%64)&1 != 0 }
func (s *indexSet) remove(index uint32)   { s.blocks[index/64] &^= 1 << (index % 64) }
func (s *indexSet) add(index uint32)      { s.addBits(int(index/64), 1<<(index%64)) }

func (s *indexSet) addBits(block int, mask uint64) {
	s.blocks[block] |= mask
	s.written[uint(block)/64] |= 1 << (uint(block) % 64)
}

func (s *indexSet) addAll(masks maskList) {
	for _, mask := range masks {
		s.addBits(mask.Block, mask.Bits)
	}
}

func (s *indexSet) removeAll(masks maskList) {
	for _, mask := range masks {
		s.blocks[mask.Block] &^= mask.Bits
	}
}

// appendMissing appends to a list what some masks have and the set lacks.
func (s *indexSet) appendMissing(list, masks maskList) maskList {
	for _, mask := range masks {
		mask.Bits &^= s.blocks[mask.Block]
		if mask.Bits != 0 {
			list = append(list, mask)
		}
	}
	return list
}

// drain empties the set into a list, whose memory it reuses.
func (s *indexSet) drain(masks maskList) maskList {
	masks = masks[:0]
	for i, written := range s.written {
		if written == 0 {
			continue
		}
		s.written[i] = 0
		for ; written != 0; written &= written - 1 {
			b := i*64 + bits.TrailingZeros64(written)
			if s.blocks[b] != 0 {
				masks = append(masks, plan.VisibleMask{Block: b, Bits: s.blocks[b]})
			}
			s.blocks[b] = 0
		}
	}
	return masks
}

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
