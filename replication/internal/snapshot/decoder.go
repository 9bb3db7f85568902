package snapshot

import (
	"math"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/bitstats"
	"github.com/oyako-net/oyako/replication/internal/history"
	"github.com/oyako-net/oyako/replication/internal/link"
)

// decoder is the one reader of the state in a server's datagram. Its caller supplies the baselines:
// a Receiver from what it holds, and a Sender that is being measured from the store.
type decoder struct {
	// Batch is what was last read.
	Batch Batch

	shapes *Shapes
	base   delta.Baseline
	meter  *bitstats.Meter // hears what each bit was spent on; nil unless it is measuring
}

// begin empties the batch for a snapshot.
func (d *decoder) begin(snapshot int64) *Batch {
	b := &d.Batch
	*b = Batch{
		Snapshot: snapshot, Runs: b.Runs[:0], Records: b.Records[:0], part: -1,
		Rows:    delta.Row{Lanes: b.Rows.Lanes[:0], Blobs: b.Rows.Blobs[:0]},
		initial: delta.Row{Lanes: b.initial.Lanes[:0], Blobs: b.initial.Blobs[:0]},
	}
	return b
}

// ReadNumber reads the start of a datagram's state: the number of its snapshot, which is taken to be the one nearest to near.
func ReadNumber(r *bitio.Reader, near int64) int64 {
	return bitio.Unwrap(r.Read(snapshotBits), snapshotBits, near)
}

// readStateHeader starts a batch, and returns the version of its code tables.
func (d *decoder) readStateHeader(r *bitio.Reader, nearSnapshot, nearVersion int64) (version int64) {
	b := d.begin(ReadNumber(r, nearSnapshot))
	version = bitio.Unwrap(r.Read(versionBits), versionBits, nearVersion)
	b.part = r.Below(math.MaxInt32)
	d.meter.Charge(bitstats.Headers)
	return version
}

// readSegments reads the rest of the state. It calls readRecords after each segment's header.
func (d *decoder) readSegments(r *bitio.Reader, readRecords func(group int, b basis, members uint64) error) error {
	var c cursor
	for r.Bool() {
		group, basis, members := c.read(r)
		if !basis.removal { // a removal's header counts towards the despawn
			d.meter.Charge(bitstats.Segments)
		}
		if err := readRecords(group, basis, members); err != nil {
			return err
		}
	}
	d.Batch.complete = r.Bool()
	if r.Failed() {
		return link.ErrMalformed
	}
	return nil
}

// readRecord adds one slot's record to the batch. Held and track are the header and the rows that the client has in that slot.
func (d *decoder) readRecord(r *bitio.Reader, tables *delta.CodeTables, at slot, basis basis, held *Header, track *history.Track) error {
	b, base := &d.Batch, &d.base
	base.Age, base.Span = int(basis.age), basis.span()
	baseline := b.Snapshot - int64(basis.age)
	b.Records = append(b.Records, Record{slot: at})
	rec := &b.Records[len(b.Records)-1]
	switch {
	case basis.removal:
		rec.Index = readIndex(r, at)
		d.meter.Charge(bitstats.Despawns)
		return nil
	case basis.age == 0:
		d.readIntroduction(r, rec)
		if r.Failed() {
			return link.ErrMalformed
		}
	case held.Shape == nil || !track.At(baseline, &base.Newer) || !track.At(baseline-int64(base.Span), &base.Older):
		return ErrNoBaseline
	default:
		rec.Header, rec.Index, rec.UnchangedAt = *held, plan.Index(held.ID), baseline
	}
	rec.Lane, rec.Blob = extend(&b.Rows, rec.Shape.Format)
	d.readRow(r, tables, rec.Shape, rec.Shape.Format, b.Row(rec), base)
	return nil
}

// readIntroduction reads what precedes a row that has no baseline: the entity's header and its initial row.
func (d *decoder) readIntroduction(r *bitio.Reader, rec *Record) {
	rec.Index = readIndex(r, rec.slot)
	rec.Header = readHeader(r, rec.Index, d.shapes)
	d.meter.Charge(bitstats.Spawns)
	if !r.Failed() && rec.Shape.InitialFormat != nil {
		rec.initialLane, rec.initialBlob = extend(&d.Batch.initial, rec.Shape.InitialFormat)
		d.readRow(r, delta.DefaultTables, rec.Shape, rec.Shape.InitialFormat, d.Batch.Initial(rec), new(delta.Baseline))
	}
}

// readRow reads a row in one of a shape's two formats.
func (d *decoder) readRow(r *bitio.Reader, tables *delta.CodeTables, s *Shape, f *delta.Format, row delta.Row, base *delta.Baseline) {
	if d.meter == nil {
		tables.DecodeAndReport(r, f, row, base, nil)
	} else {
		d.meter.Decode(tables, f, row, base, s.columns(d.meter, f))
	}
}
