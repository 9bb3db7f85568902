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
	// Rows holds the records' rows end to end.
	Rows delta.Row

	initial  delta.Row // the initial rows, end to end
	part     int       // which of the snapshot's datagrams this is, or -1 if it is none
	complete bool      // it is the last part, and nothing that changed was left out
}

// Run is updates to up to 64 entities that have the same components, and had them before.
// Their rows lie end to end, each padded to whole vectors.
type Run struct {
	Shape       *Shape
	Members     uint64
	Indices     *[blockSize]uint32 // of the entities, by their bit in Members
	Lane        int32              // where the rows start in Batch.Rows
	UnchangedAt int64              // as in a Record

	group *receivedGroup
}

// Record returns the member at a bit, whose row starts at a lane, as a record of its own.
func (run *Run) Record(bit, lane int) Record {
	return Record{EntityHeader: run.group.slots[bit].EntityHeader, Index: run.Indices[bit], Lane: int32(lane), UnchangedAt: run.UnchangedAt}
}

// Record is one entity's spawn, update or removal.
type Record struct {
	EntityHeader // its Shape is nil for a removal
	Index        uint32
	// Despawned says of a removal that the entity has not merely left the view.
	Despawned bool
	// NoBaseline says that it came with the entity's family and initial row.
	NoBaseline bool
	Family     Family
	// Lane and Blob are where its row starts in Batch.Rows.
	Lane, Blob               int32
	initialLane, initialBlob int32
	slotID                   slotID

	// The rest is set by Commit.

	New     bool // it is the first with this header: the entity is new, has teleported, or has another owner or shape
	Late    bool // a newer record came earlier
	Ignored bool // it changes nothing
	// UnchangedAt is a snapshot at which the entity still had the row that it had before this one.
	UnchangedAt int64
}

// Row returns a record's row.
func (b *Batch) Row(r *Record) delta.Row { return rowAt(b.Rows, r.Shape.Format, r.Lane, r.Blob) }

// Initial returns the initial row of a record that has one, as each New record does.
func (b *Batch) Initial(r *Record) delta.Row {
	if r.Shape.InitialFormat == nil {
		return delta.Row{}
	}
	return rowAt(b.initial, r.Shape.InitialFormat, r.initialLane, r.initialBlob)
}

func rowAt(rows delta.Row, f *delta.Format, lane, blob int32) delta.Row {
	return delta.Row{Lanes: rows.Lanes[lane:][:len(f.Lanes())], Blobs: rows.Blobs[blob:][:len(f.BlobLimits())]}
}

// appendRow adds space for a row to rows, and returns where it starts.
func appendRow(rows *delta.Row, f *delta.Format) (lane, blob int32) {
	l, b := len(rows.Lanes), len(rows.Blobs)
	rows.Lanes = slices.Grow(rows.Lanes, len(f.Lanes()))[:l+len(f.Lanes())]
	if n := len(f.BlobLimits()); n > 0 {
		rows.Blobs = slices.Grow(rows.Blobs, n)[:b+n]
	}
	return int32(l), int32(b)
}
