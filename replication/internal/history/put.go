package history

import (
	"math/bits"

	"github.com/oyako-net/oyako/internal/codec/delta"
)

// This file adds rows to slots that have been started. The history must have advanced to their snapshot.

// entry returns a block's entry in a snapshot's log, and adds some members to it.
func (h *History) entry(snapshot int64, number int, members uint64) *[BlockSize]uint32 {
	at := h.position(snapshot, number)
	if h.changed[at] == 0 {
		h.entryOf[at] = h.entries.add(1)
		l := h.log(snapshot)
		l.blocks = append(l.blocks, number)
	}
	h.changed[at] |= members
	return h.entries.at(h.entryOf[at])
}

// addOldRow adds a slot to a snapshot's log, and returns the room for its row before that snapshot.
func (h *History) addOldRow(snapshot int64, slot, vectors int) *delta.Vector {
	at := h.oldRows.add(vectors)
	h.entry(snapshot, slot/BlockSize, 1<<(slot%BlockSize))[slot%BlockSize] = at
	return h.oldRows.at(at)
}

// PutRun gives some slots of a block new lanes, and leaves their blobs. The padded rows lie end to end, and
// have so many vectors each. The snapshot must be after Oldest, and after the last of each member.
func (h *History) PutRun(number int, members uint64, snapshot int64, rows *delta.Vector, vectors int) {
	b := h.blocks[number]
	first := h.oldRows.add(bits.OnesCount64(members) * vectors)
	entry, old := h.entry(snapshot, number, members), h.oldRows.at(first)
	for n := 0; members != 0; n += vectors {
		i := bits.TrailingZeros64(members) % BlockSize
		members &= members - 1
		entry[i], b.last[i] = first+uint32(n), snapshot
		old.Next(n).Set(b.rows[i], vectors)
		b.rows[i].Set(rows.Next(n), vectors)
	}
}

// PutChanged is PutRun for slots of any blocks. It leaves out those whose lanes are as they were.
func (h *History) PutChanged(slots []uint32, snapshot int64, rows *delta.Vector, vectors int) {
	next := h.oldRows.add(len(slots) * vectors)
	old := h.oldRows.at(next)
	for n := 0; n < len(slots); {
		number := slots[n] / BlockSize
		b, changed := h.blocks[number], uint64(0)
		var entry *[BlockSize]uint32
		for ; n < len(slots) && slots[n]/BlockSize == number; n++ {
			i, row := slots[n]%BlockSize, rows.Next(n*vectors)
			newest := b.rows[i]
			if !newest.Differs(row) && (vectors == 1 || newest.Equal(row, vectors)) {
				continue
			}
			if entry == nil {
				entry = h.entry(snapshot, int(number), 1<<i)
			}
			changed |= 1 << i
			entry[i], b.last[i] = next, snapshot
			old.Set(newest, vectors)
			newest.Set(row, vectors)
			next += uint32(vectors)
			old = h.oldRows.at(next)
		}
		h.changed[h.position(snapshot, int(number))] |= changed
	}
	h.oldRows.head = next // gives back the room that was not needed
}

// Put gives a slot a row as of any snapshot, also one before its last or its first.
func (h *History) Put(slot int, snapshot int64, row delta.Row) {
	number, i := slot/BlockSize, slot%BlockSize
	b, bit := h.blocks[number], uint64(1)<<i
	vectors := int(b.vectors[i])
	switch {
	case snapshot > b.last[i]:
		if snapshot > h.oldest {
			h.addOldRow(snapshot, slot, vectors).Set(b.rows[i], vectors)
		}
		b.last[i] = snapshot
	case snapshot <= h.oldest: // it is too old to tell where it belongs
		return
	case snapshot < b.first[i]:
		h.addOldRow(b.first[i], slot, vectors)
		b.first[i] = snapshot
	case snapshot > b.first[i] && h.changed[h.position(snapshot, number)]&bit == 0:
		before := h.RowAt(slot, snapshot)
		h.addOldRow(snapshot, slot, vectors).Set(before, vectors)
	}
	setPadded(h.RowAt(slot, snapshot), vectors, row.Lanes)
	h.putBlobs(slot, snapshot, row.Blobs)
}
