package snapshot

import (
	"math/bits"

	"github.com/oyako-net/oyako/replication/internal/history"
)

// This file has the units in which slots are counted. A set of slots is a slice of words, each a mask of 64.

const (
	blockSize = history.BlockSize // entities in a block of the store, and slots in a word
	pageWords = 16
	pageSize  = pageWords * blockSize
	// maxRosters is how many rosters a client may have. They are searched slot by slot.
	maxRosters = 4
)

// slotID is pageSize times a page's number, plus a slot. In a direct page it equals the entity's index.
// Rosters are numbered from -1 down.
type slotID int32

func makeSlotID(page, slot int) slotID { return slotID(page*pageSize + slot) }
func (s slotID) page() int             { return (int(s) - s.slot()) / pageSize }
func (s slotID) slot() int             { return int(s & (pageSize - 1)) }

// section is the part of a page that a segment is about. Its width is a power of two, and divides first.
type section struct {
	page         int
	first, width int // in words
}

func wholePage(number int) section { return section{number, 0, pageWords} }

// slotSet is room for a set of a section's slots, which are counted from the section's start.
type slotSet [pageWords]uint64

func assignBit(mask *uint64, bit uint64, set bool) {
	*mask &^= bit
	if set {
		*mask |= bit
	}
}

func hasSlot(set []uint64, slot int) bool { return set[slot/blockSize]>>(slot%blockSize)&1 != 0 }
func addSlot(set []uint64, slot int)      { set[slot/blockSize] |= 1 << (slot % blockSize) }
func removeSlot(set []uint64, slot int)   { set[slot/blockSize] &^= 1 << (slot % blockSize) }

func countSlots(set []uint64) (n int) {
	for _, word := range set {
		n += bits.OnesCount64(word)
	}
	return n
}

// countCommon returns how many slots of one set are also in another, which is at least as long.
func countCommon(set, other []uint64) (n int) {
	for w, word := range set {
		n += bits.OnesCount64(word & other[w])
	}
	return n
}

func isEmpty(set []uint64) bool {
	all := uint64(0)
	for _, word := range set {
		all |= word
	}
	return all == 0
}

// firstSlot returns a set's first slot, or 0.
func firstSlot(set []uint64) int {
	for w, word := range set {
		if word != 0 {
			return w*blockSize + bits.TrailingZeros64(word)
		}
	}
	return 0
}

// endOfSlots returns one more than a set's last slot, or 0.
func endOfSlots(set []uint64) int {
	for w := len(set) - 1; w >= 0; w-- {
		if set[w] != 0 {
			return w*blockSize + bits.Len64(set[w])
		}
	}
	return 0
}

// appendSlots appends a set's slots in order.
func appendSlots(slots []uint16, set []uint64) []uint16 {
	for w, word := range set {
		for ; word != 0; word &= word - 1 {
			slots = append(slots, uint16(w*blockSize+bits.TrailingZeros64(word)))
		}
	}
	return slots
}

// subtract takes the slots of one set out of another, which is at least as long.
func subtract(set, others []uint64) {
	for w, word := range others {
		set[w] &^= word
	}
}
