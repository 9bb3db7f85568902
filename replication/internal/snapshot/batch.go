package snapshot

import (
	"slices"

	"github.com/oyako-net/oyako/internal/codec/delta"
)

// Batch is the decoded records of one datagram, or one oversize record.
type Batch struct {
	Snapshot int64
	// Runs are the commonest records, in bulk. Records are all the others.
	Runs    []Run
	Records []Record

	rows     delta.Row // the memory of the last rows, which is reused
	part     int       // which of the snapshot's datagrams this is, or -1 if it is none
	complete bool      // it is the last part, and nothing that changed was left out

	predictedComplete bool // it and the parts before it have all that the client owns, or predicts with all others
}

// Run is updates to slots of one block of the receiver's history. They have one format, and keep their
// headers and blobs. No newer record has come for any of them.
type Run struct {
	Block       int
	Members     uint64
	UnchangedAt int64 // as in a Record

	rows   *delta.Vector // padded, and end to end
	format *rowFormat
}

// Record is one entity's spawn, update or removal.
type Record struct {
	EntityHeader // its Shape is nil for a removal
	Index        uint32
	// Slot is its place in the receiver's history.
	Slot int
	// Despawned says of a removal that the entity has not merely left the view.
	Despawned bool
	// NoBaseline says that it came with the entity's family and initial row.
	NoBaseline   bool
	Family       Family
	Row, Initial delta.Row
	slotID       slotID

	// The rest is set by Commit.

	New       bool // it is the first with this header: the entity is new, has teleported, or has another owner or shape
	KeepsRows bool // it is New, but the history still has the rows of the header before; see SharesRowsWith
	Late      bool // a newer record came earlier
	Ignored   bool // it changes nothing
	// UnchangedAt is a snapshot at which the entity still had the row that it had before this one.
	UnchangedAt int64
}

// addLanes returns room for some lanes. What it has returned before stays valid, if in other memory.
func (b *Batch) addLanes(n int) []uint32 {
	from := len(b.rows.Lanes)
	b.rows.Lanes = slices.Grow(b.rows.Lanes, n)[:from+n]
	return b.rows.Lanes[from:]
}

// addRow is addLanes for a whole row.
func (b *Batch) addRow(f *delta.Format) delta.Row {
	from, blobs := len(b.rows.Blobs), len(f.BlobLimits())
	b.rows.Blobs = slices.Grow(b.rows.Blobs, blobs)[:from+blobs]
	return delta.Row{Lanes: b.addLanes(len(f.Lanes())), Blobs: b.rows.Blobs[from:]}
}
