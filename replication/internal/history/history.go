package history

import (
	"math/bits"

	"github.com/oyako-net/oyako/internal/codec/delta"
)

const (
	// BlockSize is how many slots a block has. A mask of members has a bit for each.
	BlockSize = 64
	// MaxLag is how many snapshots behind the newest a datagram may arrive and still find its baseline.
	MaxLag = 7
	// MinDepth is the least that Depth returns.
	MinDepth = 32
)

// Depth returns how many snapshots a history should reach back: a power of two that covers a second and a half.
func Depth(sendRate int) int { return max(MinDepth, 1<<bits.Len(uint(sendRate*3/2-1))) }

// History holds each slot's rows as of the snapshots from Oldest to Newest. Lookups may run concurrently.
// What they return is valid until the next change.
type History struct {
	blocks         []*block // nil where no slot has been started
	oldest, newest int64

	// Each snapshot after the oldest has a log. These are rings, with depth positions.
	depth   int
	logs    []log
	changed []uint64 // by log, and then by block: the slots that the snapshot has a row for
	entryOf []uint32 // parallel to changed, where that is not 0: the block's position in entries
	stride  int      // from one log to the next in those two

	entries ring[[BlockSize]uint32] // by slot: the position in oldRows of its row before the snapshot
	oldRows ring[delta.Vector]
	newRows rowAllocator
}

// log says where one snapshot's part of the rings begins. Rows that arrive late lie further on.
type log struct {
	firstEntry, firstRow uint32
	blocks               []int // those with any changed slot, and perhaps others
	newBlobs             []int // the slots with a version of their blobs from this snapshot
}

// block holds the newest rows of 64 slots.
type block struct {
	rows        [BlockSize]*delta.Vector // padded; nil for an empty slot
	last, first [BlockSize]int64         // the snapshots of the slot's newest and oldest row
	vectors     [BlockSize]uint16        // in its rows
	lastStart   int64                    // no slot's first is later
	blobs       *blockBlobs              // nil until a slot has any
}

// New returns an empty history. Its depth must be a power of two.
func New(depth int) *History { return &History{depth: depth, logs: make([]log, depth)} }

// Oldest returns the oldest snapshot that rows can be looked up for.
func (h *History) Oldest() int64 { return h.oldest }

// Newest returns the snapshot that the history has advanced to.
func (h *History) Newest() int64 { return h.newest }

func (h *History) log(snapshot int64) *log { return &h.logs[int(snapshot)&(h.depth-1)] }

// position returns where changed and entryOf have a block in a snapshot's log.
func (h *History) position(snapshot int64, number int) int {
	return int(snapshot)&(h.depth-1)*h.stride + number
}

// Grow makes room for so many blocks.
func (h *History) Grow(blocks int) {
	if missing := blocks - len(h.blocks); missing > 0 {
		h.blocks = append(h.blocks, make([]*block, missing)...)
	}
	if blocks <= h.stride {
		return
	}
	stride := blocks + blocks/2
	changed, entryOf := make([]uint64, h.depth*stride), make([]uint32, h.depth*stride)
	for i := range h.depth {
		copy(changed[i*stride:], h.changed[i*h.stride:][:h.stride])
		copy(entryOf[i*stride:], h.entryOf[i*h.stride:][:h.stride])
	}
	h.changed, h.entryOf, h.stride = changed, entryOf, stride
}

// Advance moves on to a snapshot, unless that is an earlier one. It forgets what is then further back than the depth.
func (h *History) Advance(snapshot int64) {
	h.Forget(snapshot - int64(h.depth))
	for h.newest < snapshot {
		h.newest++
		l := h.log(h.newest)
		l.firstEntry, l.firstRow = h.entries.head, h.oldRows.head
		for _, number := range l.blocks {
			h.changed[h.position(h.newest, number)] = 0
		}
		l.blocks = l.blocks[:0]
	}
}

// Forget frees the rows that are needed only for snapshots before oldest.
func (h *History) Forget(oldest int64) {
	if oldest <= h.oldest {
		return
	}
	for snapshot := h.oldest + 1; snapshot <= min(oldest, h.newest); snapshot++ {
		l := h.log(snapshot)
		for _, slot := range l.newBlobs {
			h.blocks[slot/BlockSize].blobs.forget(slot%BlockSize, oldest)
		}
		l.newBlobs = l.newBlobs[:0]
	}
	h.oldest, h.newest = oldest, max(h.newest, oldest)
	h.entries.tail, h.oldRows.tail = h.entries.head, h.oldRows.head
	if oldest < h.newest {
		h.entries.tail, h.oldRows.tail = h.log(oldest+1).firstEntry, h.log(oldest+1).firstRow
	}
}

// Start gives a slot its first row, in place of all that it had. The history must have advanced to the snapshot.
func (h *History) Start(slot int, snapshot int64, row delta.Row) {
	number, i := slot/BlockSize, slot%BlockSize
	if h.blocks[number] == nil {
		h.blocks[number] = new(block)
	}
	h.Release(slot)
	b, vectors := h.blocks[number], max(1, (len(row.Lanes)+delta.VectorLanes-1)/delta.VectorLanes)
	b.rows[i], b.vectors[i] = h.newRows.get(vectors), uint16(vectors)
	b.first[i], b.last[i], b.lastStart = snapshot, snapshot, max(b.lastStart, snapshot)
	setPadded(b.rows[i], vectors, row.Lanes)
	h.putBlobs(slot, snapshot, row.Blobs)
}

// Release empties a slot, which may be empty already.
func (h *History) Release(slot int) {
	number, i := slot/BlockSize, slot%BlockSize
	b := h.blocks[number]
	if b == nil || b.rows[i] == nil {
		return
	}
	for snapshot := max(h.oldest, b.first[i]) + 1; snapshot <= b.last[i]; snapshot++ {
		h.changed[h.position(snapshot, number)] &^= 1 << i
	}
	h.newRows.put(b.rows[i], int(b.vectors[i]))
	b.rows[i] = nil
	h.ReleaseBlobs(slot)
}

func setPadded(row *delta.Vector, vectors int, lanes []uint32) {
	*row.Next(vectors - 1) = delta.Vector{}
	copy(row.Lanes(vectors*delta.VectorLanes), lanes)
}
