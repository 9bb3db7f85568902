package uplink

import (
	"slices"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/replication/internal/bitstats"
	"github.com/oyako-net/oyako/replication/internal/link"
)

// streamFinder returns the stream that a record is for, or nil if the record is to be skipped.
type streamFinder func(id streamID, epoch uint32) *stream

// Decoder is the one reader of the state in a client's datagram. The zero value is ready to use.
type Decoder struct {
	records []decodedRecord // those that were last read
	rows    delta.Row       // theirs, end to end
	meter   *bitstats.Meter // nil unless it is measuring
}

// decodedRecord is one stream's rows for consecutive ticks.
type decodedRecord struct {
	stream     *stream
	firstTick  int64
	count, age int
	lane, blob int // where they start in Decoder.rows
}

// readTick reads the start of the state: the tick of each record's last row, which is taken to be the one nearest to near.
func readTick(r *bitio.Reader, near int64) int64 {
	return bitio.Unwrap(r.Read(tickBits), tickBits, near)
}

// readRecords reads the rest of the state.
func (d *Decoder) readRecords(r *bitio.Reader, tick int64, find streamFinder) error {
	d.records, d.rows.Lanes, d.rows.Blobs = d.records[:0], d.rows.Lanes[:0], d.rows.Blobs[:0]
	d.meter.Charge(bitstats.Headers)
	for r.Bool() {
		id, epoch := readStreamID(r)
		length := r.Below(r.Left() + 1)
		end := r.Left() - length
		if s := find(id, epoch); s == nil {
			r.Skip(uint(length))
			d.meter.Charge(bitstats.Discarded)
		} else if err := d.readRows(r, s, tick); err != nil {
			return err
		}
		if r.Failed() || r.Left() != end {
			return link.ErrMalformed
		}
	}
	return nil
}

func (d *Decoder) readRows(r *bitio.Reader, s *stream, lastTick int64) error {
	rec := decodedRecord{stream: s, count: r.Below(maxRows) + 1, lane: len(d.rows.Lanes), blob: len(d.rows.Blobs)}
	rec.firstTick = lastTick - int64(rec.count) + 1
	age := r.Below(maxKeptAge + 1)
	d.meter.Charge(bitstats.Segments)
	if age > maxAge && !s.keepsBaselines() {
		return link.ErrMalformed
	}
	base, held := s.baseline(rec.firstTick, age)
	rec.age = age
	if !held || s.rows.Overwritten(rec.firstTick) {
		return link.ErrStale
	}

	// The slices grow first, since each row builds on those before.
	lanes, blobs := rec.count*len(s.format.Lanes()), rec.count*len(s.format.BlobLimits())
	d.rows.Lanes = slices.Grow(d.rows.Lanes, lanes)[:rec.lane+lanes]
	d.rows.Blobs = slices.Grow(d.rows.Blobs, blobs)[:rec.blob+blobs]
	for i := 0; i < rec.count && !r.Failed(); i++ {
		row := d.row(rec, i)
		if d.meter == nil {
			delta.DefaultTables.Decode(r, s.format, row, base)
		} else {
			d.meter.Decode(delta.DefaultTables, s.format, row, &base, s.columns(d.meter))
		}
		advanceBaseline(&base, s.Spec, row)
	}
	d.records = append(d.records, rec)
	return nil
}

// row returns a record's row i.
func (d *Decoder) row(rec decodedRecord, i int) delta.Row {
	lanes, blobs := len(rec.stream.format.Lanes()), len(rec.stream.format.BlobLimits())
	return delta.Row{Lanes: d.rows.Lanes[rec.lane+i*lanes:][:lanes], Blobs: d.rows.Blobs[rec.blob+i*blobs:][:blobs]}
}

// measure reads a state only to charge its bits to a meter.
func (d *Decoder) measure(m *bitstats.Meter, nearTick int64, find streamFinder) {
	d.meter = m
	if d.readRecords(&m.Reader, readTick(&m.Reader, nearTick), find) != nil {
		m.Fail()
	}
}

// columns returns the meter's item for each lane and blob of the stream's rows.
func (s *stream) columns(m *bitstats.Meter) []bitstats.Item {
	return m.Columns(s.Spec, s.format, bitstats.Lag, func(place bitstats.Place) { place(s.Spec.Name, s.Spec.FromOwner, 0, 0) })
}
