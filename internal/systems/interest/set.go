package interest

import (
	"math/bits"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// indexSet is a bit set of entity indices. Draining it takes time by what it holds, not by its capacity.
type indexSet struct {
	blocks   []uint64
	nonEmpty []uint64 // a bit for each block
}

// grow makes room for the indices of so many entities.
func (s *indexSet) grow(entities int) {
	if missing := entities/64 + 1 - len(s.blocks); missing > 0 {
		s.blocks = append(s.blocks, make([]uint64, missing)...)
		s.nonEmpty = append(s.nonEmpty, make([]uint64, len(s.blocks)/64+1-len(s.nonEmpty))...)
	}
}

func (s *indexSet) has(index uint32) bool { return s.blocks[index/64]>>(index%64)&1 != 0 }
func (s *indexSet) add(index uint32)      { s.addIf(index, 1) }

// addIf adds an index if bit is 1, without a branch.
func (s *indexSet) addIf(index uint32, bit uint64) {
	s.blocks[index/64] |= bit << (index % 64)
	s.nonEmpty[index/64/64] |= bit << (index / 64 % 64)
}

func (s *indexSet) addAll(masks []plan.VisibleMask) {
	for _, mask := range masks {
		s.blocks[mask.Block] |= mask.Bits
		s.nonEmpty[mask.Block/64] |= 1 << (mask.Block % 64)
	}
}

// drain empties the set, and appends its blocks to masks in ascending order.
func (s *indexSet) drain(masks []plan.VisibleMask) []plan.VisibleMask {
	for i, nonEmpty := range s.nonEmpty {
		for ; nonEmpty != 0; nonEmpty &= nonEmpty - 1 {
			b := i*64 + bits.TrailingZeros64(nonEmpty)
			if s.blocks[b] != 0 {
				masks = append(masks, plan.VisibleMask{Block: b, Bits: s.blocks[b]})
			}
			s.blocks[b] = 0
		}
		s.nonEmpty[i] = 0
	}
	return masks
}
