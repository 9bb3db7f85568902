package schema

import (
	"math"
	"slices"

	"github.com/oyako-net/oyako/internal/codec/delta"
)

// Near reports whether two rows agree: their floats within one step, or within
// a part in 65,536 where no step is declared, and all else exactly.
func (s *Schema) Near(a, b delta.Row) bool {
	for i := range s.numbers {
		if n := &s.numbers[i]; !n.near(a.Lanes[n.lane:], b.Lanes[n.lane:]) {
			return false
		}
	}
	return slices.Equal(a.Blobs, b.Blobs)
}

func (n *number) near(a, b []uint32) bool {
	adjacent := func(i int) bool {
		steps := int32((a[i]-b[i])<<n.shift) >> n.shift
		return steps >= -1 && steps <= 1
	}
	switch {
	case n.method == onGrid, n.method == onCircle:
		return adjacent(0)
	case n.method == smallestThree:
		return a[0] == b[0] && adjacent(1) && adjacent(2) && adjacent(3)
	case a[0] == b[0] && (!n.wide || a[1] == b[1]):
		return true
	case n.method != floatBits:
		return false
	}
	x, y := n.fromBits(a), n.fromBits(b)
	switch {
	case n.turn > 0:
		return math.Abs(math.Remainder(x-y, n.turn)) <= n.step
	case n.step > 0:
		return math.Abs(x-y) <= n.step
	}
	return finite(x-y) && math.Abs(x-y) <= max(1, math.Abs(x), math.Abs(y))/(1<<16)
}
