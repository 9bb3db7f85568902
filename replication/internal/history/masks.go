package history

import "math/bits"

// SetBits yields the positions of a mask's set bits, from the lowest.
// Each is visibly below BlockSize, so the compiler checks no bounds when it indexes a block.
func SetBits(mask uint64) func(yield func(int) bool) {
	return func(yield func(int) bool) {
		for ; mask != 0; mask &= mask - 1 {
			if !yield(bits.TrailingZeros64(mask) & (BlockSize - 1)) {
				return
			}
		}
	}
}
