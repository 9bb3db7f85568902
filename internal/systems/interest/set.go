package interest

import (
	"math/bits"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// set is entity indices. Listing and emptying it take time by what it holds, not by what it could.
type set struct {
	blocks []uint64
	used   []uint64 // a bit for each block
}

func (s *set) fit(entities int) {
	if missing := entities/64 + 1 - len(s.blocks); missing > 0 {
		s.blocks = append(s.blocks, make([]uint64, missing)...)
		s.used = append(s.used, make([]uint64, len(s.blocks)/64+1-len(s.used))...)
	}
}

func (s *set) has(index uint32) bool { return s.blocks[index/64]>>(index%64)&1 != 0 }
func (s *set) add(index uint32)      { s.addIf(index, 1) }

func (s *set) addIf(index uint32, bit uint64) {
	s.blocks[index/64] |= bit << (index % 64)
	s.used[index/64/64] |= bit << (index / 64 % 64)
}

func (s *set) addAll(sights []plan.VisibleMask) {
	for _, sight := range sights {
		s.blocks[sight.Block] |= sight.Bits
		s.used[sight.Block/64] |= 1 << (sight.Block % 64)
	}
}

// drain empties the set into a list, in order.
func (s *set) drain(sights []plan.VisibleMask) []plan.VisibleMask {
	for i, used := range s.used {
		for ; used != 0; used &= used - 1 {
			b := i*64 + bits.TrailingZeros64(used)
			if s.blocks[b] != 0 {
				sights = append(sights, plan.VisibleMask{Block: b, Bits: s.blocks[b]})
			}
			s.blocks[b] = 0
		}
		s.used[i] = 0
	}
	return sights
}
