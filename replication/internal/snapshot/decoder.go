package snapshot

import (
	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/bitstats"
	"github.com/oyako-net/oyako/replication/internal/history"
	"github.com/oyako-net/oyako/replication/internal/link"
)

// decoder is the one reader of the state in a server's datagram.
type decoder struct {
	// Batch is what was last read.
	Batch Batch

	shapes *Shapes
	meter  *bitstats.Meter // nil unless it is measuring

	members, taken slotSet // of the segment that is being read
}

// heldRows is what a client holds, which a decoder takes its baselines from.
// A Receiver has it, and a Sender that is being measured knows it.
type heldRows interface {
	// setMoving sets the slots of a section that were in motion between the rows of a paired baseline.
	setMoving(sec section, ref baselineRef, snapshot int64, moving []uint64) error
	// formatsOf returns the formats in a segment's page. It fails if a member has had another header since the snapshot.
	formatsOf(seg segment, snapshot int64) (formatSets, error)
	// baselineOf returns the header in a slot, and where its rows are. It fails unless they reach back to the baseline.
	baselineOf(at slotID, ref baselineRef, snapshot int64) (EntityHeader, *history.History, int, error)
}

// segment is a segment's header, or a part of the segment whose records have one format.
type segment struct {
	section
	baseline baselineRef
	members  []uint64
	format   *rowFormat // nil without a baseline
}

// begin empties the batch for a snapshot.
func (d *decoder) begin(snapshot int64) *Batch {
	b := &d.Batch
	*b = Batch{
		Snapshot: snapshot, Runs: b.Runs[:0], Records: b.Records[:0], part: -1,
		rows: delta.Row{Lanes: b.rows.Lanes[:0], Blobs: b.rows.Blobs[:0]},
	}
	return b
}

// readSegments reads the rest of the state. It calls readRecords for each segment, or for each format in it.
func (d *decoder) readSegments(r *bitio.Reader, held heldRows, readRecords func(segment) error) (err error) {
	cursor := newSegmentCursor()
	for err == nil && r.Bool() {
		sec, ref := cursor.read(r, int(d.shapes.maxAge()))
		members := d.members[:sec.width]
		readMembers(r, sec, ref, members, func() { err = held.setMoving(sec, ref, d.Batch.Snapshot, members) })
		if isPadded(sec, countSlots(members)) {
			r.Align()
		}
		if !ref.removal { // a removal's header counts towards the despawn
			d.meter.Charge(bitstats.Segments)
		}
		if err != nil || r.Failed() {
			break
		}
		members = members[:(endOfSlots(members)+blockSize-1)/blockSize]
		if ref.age == 0 {
			err = readRecords(segment{sec, ref, members, nil})
		} else {
			err = d.readByFormat(segment{sec, ref, members, nil}, held, readRecords)
		}
	}
	if err != nil {
		return err
	}
	d.Batch.complete = r.Bool()
	d.Batch.predictedComplete = d.shapes.plan.PredictsOthers && r.Bool()
	if r.Failed() {
		return link.ErrMalformed
	}
	return nil
}

func (d *decoder) readByFormat(whole segment, held heldRows, readRecords func(segment) error) error {
	formats, err := held.formatsOf(whole, d.Batch.Snapshot)
	if err != nil {
		return err
	}
	part := segment{whole.section, whole.baseline, d.taken[:len(whole.members)], nil}
	for !isEmpty(whole.members) {
		part.format = formats.takeFirst(whole.first, whole.members, part.members)
		if part.format == nil {
			return ErrNoBaseline
		}
		if err := readRecords(part); err != nil {
			return err
		}
	}
	return nil
}

// readOneByOne adds a segment's records to the batch's Records.
func (d *decoder) readOneByOne(r *bitio.Reader, tables *delta.CodeTables, held heldRows, seg segment) error {
	for w, members := range seg.members {
		for i := range history.SetBits(members) {
			if err := d.readRecord(r, tables, held, makeSlotID(seg.page, (seg.first+w)*blockSize+i), seg.baseline); err != nil {
				return err
			}
			if r.Failed() {
				return link.ErrMalformed
			}
		}
	}
	return nil
}

func (d *decoder) readRecord(r *bitio.Reader, tables *delta.CodeTables, held heldRows, at slotID, ref baselineRef) error {
	b := &d.Batch
	b.Records = append(b.Records, Record{slotID: at})
	rec := &b.Records[len(b.Records)-1]
	base := delta.Baseline{Age: int(ref.age), Span: ref.span()}
	switch {
	case ref.removal:
		rec.Index, rec.Despawned = readIndex(r, at), ref.despawned
		d.meter.Charge(bitstats.Despawns)
		return nil
	case ref.age == 0:
		d.readSpawnData(r, rec)
		if r.Failed() {
			return link.ErrMalformed
		}
	default:
		header, h, slot, err := held.baselineOf(at, ref, b.Snapshot)
		if err != nil {
			return err
		}
		newer, older := ref.snapshots(b.Snapshot)
		base.Newer, base.Older = h.At(slot, newer, len(header.Shape.Row.Lanes)), h.At(slot, older, len(header.Shape.Row.Lanes))
		rec.EntityHeader, rec.Index, rec.UnchangedAt = header, plan.Index(header.ID), newer
	}
	rec.Row = b.addRow(rec.Shape.Format)
	copy(rec.Row.Blobs, base.Newer.Blobs)
	d.readRow(r, tables, rec.Shape, rec.Shape.format.of(ref), rec.Row, &base)
	return nil
}

// readRow reads a row in one of a shape's formats.
func (d *decoder) readRow(r *bitio.Reader, tables *delta.CodeTables, s *Shape, f *delta.Format, row delta.Row, base *delta.Baseline) {
	if d.meter == nil {
		tables.DecodeAndReport(r, f, row, base, nil)
	} else {
		d.meter.Decode(tables, f, row, base, s.columns(d.meter, f == s.InitialFormat))
	}
}
