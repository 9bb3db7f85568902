package interest

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// maskList is a set of indices that takes memory by what it holds. Its blocks ascend, and none is empty.
type maskList []plan.VisibleMask

// search returns the position that a block has, or would have.
func (l maskList) search(block int) (at int, found bool) {
	for n := len(l); n > 0; n /= 2 {
		if l[at+n/2].Block < block {
			at += n - n/2
		}
	}
	return at, at < len(l) && l[at].Block == block
}

func (l maskList) has(index uint32) bool {
	at, found := l.search(int(index / 64))
	return found && l[at].Bits>>(index%64)&1 != 0
}

// set adds or removes an index, and reports whether that has changed the set.
func (l *maskList) set(index uint32, member bool) (changed bool) {
	block, mask := int(index/64), uint64(1)<<(index%64)
	at, found := l.search(block)
	if member == (found && (*l)[at].Bits&mask != 0) {
		return false
	}
	switch {
	case !found:
		*l = slices.Insert(*l, at, plan.VisibleMask{Block: block, Bits: mask})
	case (*l)[at].Bits == mask:
		*l = slices.Delete(*l, at, at+1)
	default:
		(*l)[at].Bits ^= mask
	}
	return true
}

// all yields the indices in ascending order.
func (l maskList) all() iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for _, mask := range l {
			for rest := mask.Bits; rest != 0; rest &= rest - 1 {
				if !yield(uint32(mask.Block*64 + bits.TrailingZeros64(rest))) {
					return
				}
			}
		}
	}
}

// appendDifference appends to a list what l has and other lacks.
func (l maskList) appendDifference(list, other maskList) maskList {
	for _, mask := range l {
		for len(other) > 0 && other[0].Block < mask.Block {
			other = other[1:]
		}
		if len(other) > 0 && other[0].Block == mask.Block {
			mask.Bits &^= other[0].Bits
		}
		if mask.Bits != 0 {
			list = append(list, mask)
		}
	}
	return list
}

// replace copies from into to. It leaves room to spare, so that a list which varies in length soon stops allocating.
func replace[S ~[]T, T any](to, from S) S {
	if 4*cap(to) < 5*len(from) {
		to = make(S, 0, 2*len(from)+8)
	}
	return append(to[:0], from...)
}
