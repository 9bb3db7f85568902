package snapshot

import (
	"math/bits"
	"slices"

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
	meter  *bitstats.Meter // nil unless it is measuring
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

// readSegments reads the rest of the state. It calls readRecords after each segment's header.
func (d *decoder) readSegments(r *bitio.Reader, readRecords func(group int, ref baselineRef, members uint64) error) error {
	var c segmentCursor
	for r.Bool() {
		group, ref, members := c.read(r)
		if !ref.removal { // a removal's header counts towards the despawn
			d.meter.Charge(bitstats.Segments)
		}
		if err := readRecords(group, ref, members); err != nil {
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
func (d *decoder) readRecord(r *bitio.Reader, tables *delta.CodeTables, at slotID, ref baselineRef, held *EntityHeader, track *history.Track) error {
	b, base := &d.Batch, &d.base
	base.Age, base.Span = int(ref.age), ref.span()
	baseline := b.Snapshot - int64(ref.age)
	b.Records = append(b.Records, Record{slotID: at})
	rec := &b.Records[len(b.Records)-1]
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
	case held.Shape == nil || !track.At(baseline, &base.Newer) || !track.At(baseline-int64(base.Span), &base.Older):
		return ErrNoBaseline
	default:
		rec.EntityHeader, rec.Index, rec.UnchangedAt = *held, plan.Index(held.ID), baseline
	}
	rec.Lane, rec.Blob = appendRow(&b.Rows, rec.Shape.Format)
	d.readRow(r, tables, rec.Shape, rec.Shape.Format, b.Row(rec), base)
	return nil
}

// readRow reads a row in one of a shape's two formats.
func (d *decoder) readRow(r *bitio.Reader, tables *delta.CodeTables, s *Shape, f *delta.Format, row delta.Row, base *delta.Baseline) {
	if d.meter == nil {
		tables.DecodeAndReport(r, f, row, base, nil)
	} else {
		d.meter.Decode(tables, f, row, base, s.columns(d.meter, f))
	}
}

// Read decodes a datagram's state into Batch. Nothing takes effect until Commit.
// Expected is an estimate of the server's newest snapshot.
func (rc *Receiver) Read(r *bitio.Reader, expected int64) error {
	version := rc.readStateHeader(r, expected, rc.version)
	if rc.Batch.Snapshot < max(rc.levelStart, rc.Newest-history.MaxLag) || version > rc.version {
		return link.ErrStale
	}
	rc.batchCount++
	tables := rc.tables[version&(1<<versionBits-1)]
	return rc.readSegments(r, func(group int, ref baselineRef, members uint64) error {
		return rc.readSegment(r, tables, group, ref, members)
	})
}

// readSegment reads runs by a fast path, and leaves the other records to the decoder.
func (rc *Receiver) readSegment(r *bitio.Reader, tables *delta.CodeTables, number int, ref baselineRef, members uint64) error {
	g := rc.group(number)
	if g.lastBatch != rc.batchCount {
		g.lastBatch, g.inBatch = rc.batchCount, 0
	}
	if g.inBatch&members != 0 {
		return link.ErrMalformed
	}
	g.inBatch |= members
	for members != 0 && !r.Failed() {
		if rest := rc.readRun(r, tables, g, ref, members); rest != members {
			members = rest
			continue
		}
		slot := bits.TrailingZeros64(members)
		state := &g.slots[slot]
		if ref.age > 0 && rc.Batch.Snapshot < state.since {
			return link.ErrStale // it is in a shape that the entity no longer has
		}
		if err := rc.readRecord(r, tables, makeSlotID(number, slot), ref, &state.EntityHeader, &g.tracks[slot]); err != nil {
			return err
		}
		members &= members - 1
	}
	return nil
}

// readRun reads as many of the first members as make a Run, and returns the others.
func (rc *Receiver) readRun(r *bitio.Reader, tables *delta.CodeTables, g *receivedGroup, ref baselineRef, members uint64) (rest uint64) {
	b, run := &rc.Batch, &rc.run
	shape := g.slots[bits.TrailingZeros64(members)%blockSize].Shape
	if ref.removal || ref.age == 0 || shape == nil || !shape.allowsRuns {
		return members
	}
	run.Age, run.Span = int(ref.age), ref.span()
	rest = g.tracks.Gather(run, members, shape.pool, b.Snapshot, b.Snapshot-1)
	if run.Count > 0 {
		lane, lanes := len(b.Rows.Lanes), run.Count*shape.Format.Stride()
		b.Rows.Lanes = slices.Grow(b.Rows.Lanes, lanes)[:lane+lanes]
		rows, vectors := delta.VectorAt(b.Rows.Lanes[lane:]), shape.vectors
		for n := range run.Rows[:run.Count] {
			run.Rows[n] = rows.Next(n * vectors)
		}
		g.tracks.SetPrefetch(run, bits.TrailingZeros64(members), g.next, b.Snapshot)
		tables.DecodeRun(r, shape.Format, run)
		b.Runs = append(b.Runs, Run{shape, members &^ rest, &g.indices, int32(lane), b.Snapshot - int64(run.Age), g})
	}
	return rest
}
