package snapshot

import (
	"math/bits"

	"github.com/oyako-net/oyako/internal/codec/bitio"
)

// This file writes and reads which slots of its section a segment has. That takes the shortest of three forms:
//
//	predicted  1 bit, in a direct page with a paired baseline. After a 1: the slots that were in motion
//	           between the baseline's two rows, then a list to add to those, and a list to take from them
//	range      1 bit. After a 1: a 1 for the whole section, or a 0, a first slot and a count; then a list to take from those
//	list       otherwise
//
// A list is a count, and the first slot. If there are more, a Rice parameter (3 bits) follows, and the gap before each in that code.

const (
	riceBits  = 3
	rangeCost = 2 // in listed slots
)

// isNearlyRange reports whether a set is long, and so nearly a range that no prediction could save much.
func isNearlyRange(members []uint64) bool {
	count := countSlots(members)
	return count >= blockSize && endOfSlots(members)-firstSlot(members)-count <= 1
}

// memberPrediction is what the server knows of the slots that a client will find to be in motion.
type memberPrediction struct {
	moving slotSet // it will find these
	unsure slotSet // it may or may not find these, so one of the two lists has to name each
}

func mayPredict(sec section, ref baselineRef) bool { return sec.page >= 0 && ref.paired }

// writeSlot writes a number of slots, in few bits if it is small.
func writeSlot(w *bitio.Writer, slot int) {
	w.Uint(uint64(slot / 8))
	w.Write(uint64(slot%8), 3)
}

func readSlot(r *bitio.Reader) int { return 8*r.Below(pageSize/8) + int(r.Read(3)) }

// writeMembers writes a set of a section's slots. The prediction may be nil.
func writeMembers(w *bitio.Writer, sec section, ref baselineRef, members []uint64, predicted *memberPrediction) {
	count, first, end := countSlots(members), firstSlot(members), endOfSlots(members)
	listed := min(count, end-first-count+rangeCost)
	var added, taken slotSet
	if predicted != nil {
		for i, word := range members {
			added[i] = word & (^predicted.moving[i] | predicted.unsure[i])
			taken[i] = (predicted.moving[i] | predicted.unsure[i]) &^ word
		}
	}
	usesPrediction := predicted != nil && countSlots(added[:len(members)])+countSlots(taken[:len(members)]) < listed
	switch {
	case mayPredict(sec, ref) && w.Bool(usesPrediction):
		writeList(w, added[:len(members)])
		writeList(w, taken[:len(members)])
	case w.Bool(listed < count):
		if !w.Bool(first == 0 && end == sec.width*blockSize) {
			writeSlot(w, first)
			writeSlot(w, end-first-1)
		}
		fillRange(taken[:len(members)], first, end)
		subtract(taken[:], members)
		writeList(w, taken[:len(members)])
	default:
		writeList(w, members)
	}
}

// readMembers reads what writeMembers wrote into a set of the section's width. It calls
// setMoving if it needs the slots that were in motion.
func readMembers(r *bitio.Reader, sec section, ref baselineRef, members []uint64, setMoving func()) {
	clear(members)
	switch {
	case mayPredict(sec, ref) && r.Bool():
		setMoving()
		readList(r, members, true)
		readList(r, members, false)
	case r.Bool():
		first, end := 0, sec.width*blockSize
		if !r.Bool() {
			first = readSlot(r)
			end = first + readSlot(r) + 1
		}
		fillRange(members, first, end)
		readList(r, members, false)
	default:
		readList(r, members, true)
	}
}

// fillRange makes a set the slots from first to before end.
func fillRange(set []uint64, first, end int) {
	before := func(slot int) uint64 { return 1<<min(max(slot, 0), blockSize) - 1 }
	for w := range set {
		set[w] = before(end-w*blockSize) &^ before(first-w*blockSize)
	}
}

func writeList(w *bitio.Writer, set []uint64) {
	count := countSlots(set)
	w.Uint(uint64(count))
	if count == 0 {
		return
	}
	last := firstSlot(set)
	writeSlot(w, last)
	if count == 1 {
		return
	}
	length := endOfSlots(set) - last
	rice := uint(min(max(bits.Len(uint((length-count)/(count-1)))-1, 0), 1<<riceBits-1))
	w.Reserve(riceBits + length + count*int(rice+1))
	w.Put(uint64(rice), riceBits)
	for i, word := range set {
		for ; word != 0; word &= word - 1 {
			slot := i*blockSize + bits.TrailingZeros64(word)
			if slot == last {
				continue
			}
			gap := uint(slot - last - 1)
			zeros := gap >> rice
			for ; zeros > 32; zeros -= 32 {
				w.Put(0, 32)
			}
			w.Put((1|uint64(gap&(1<<rice-1))<<1)<<zeros, zeros+1+rice)
			last = slot
		}
	}
}

// readList adds the slots of a list to a set, or takes them from it.
func readList(r *bitio.Reader, set []uint64, add bool) {
	size := len(set) * blockSize
	slot, rice := 0, uint(0)
	for n := range r.Below(size + 1) {
		if n == 1 {
			rice = uint(r.Read(riceBits))
		}
		if n == 0 {
			slot = readSlot(r)
		} else {
			slot += 1 + readGap(r, rice)
		}
		if slot >= size {
			r.Fail()
			return
		}
		assignBit(&set[slot/blockSize], 1<<(slot%blockSize), add)
	}
}

func readGap(r *bitio.Reader, rice uint) (gap int) {
	for uint32(r.Peek()) == 0 && gap < pageSize {
		r.Skip(32)
		gap += 32 << rice
	}
	window := r.Peek()
	zeros := uint(bits.TrailingZeros32(uint32(window)))
	r.Skip(zeros + 1 + rice)
	return gap + int(zeros<<rice|uint(window>>(zeros+1))&(1<<rice-1))
}
