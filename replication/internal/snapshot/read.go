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

// Read decodes a datagram's state into Batch, and changes nothing else that
// shows. Expected is about what the server's newest snapshot is by now.
func (rc *Receiver) Read(r *bitio.Reader, expected int64) error {
	version := rc.readStateHeader(r, expected, rc.version)
	if rc.Batch.Snapshot < max(rc.levelStart, rc.Newest-history.MaxLag) || version > rc.version {
		return link.ErrStale
	}
	rc.serial++
	tables := rc.tables[version&(1<<versionBits-1)]
	return rc.readSegments(r, func(group int, basis basis, members uint64) error {
		return rc.readSegment(r, tables, group, basis, members)
	})
}

func (rc *Receiver) readSegment(r *bitio.Reader, tables *delta.CodeTables, number int, basis basis, members uint64) error {
	view := rc.group(number)
	if view.serial != rc.serial {
		view.serial, view.named = rc.serial, 0
	}
	if view.named&members != 0 {
		return link.ErrMalformed
	}
	for view.named |= members; members != 0 && !r.Failed(); {
		if rest := rc.readRun(r, tables, view, basis, members); rest != members {
			members = rest
			continue
		}
		place := bits.TrailingZeros64(members)
		state := &view.slots[place]
		if basis.age > 0 && rc.Batch.Snapshot < state.start {
			return link.ErrStale // it is in a shape that the entity no longer has
		}
		if err := rc.readRecord(r, tables, slotOf(number, place), basis, &state.Header, &view.tracks[place]); err != nil {
			return err
		}
		members &= members - 1
	}
	return nil
}

// readRun reads as many of the first members as make a Run, and returns the others.
func (rc *Receiver) readRun(r *bitio.Reader, tables *delta.CodeTables, view *receivedGroup, basis basis, members uint64) (rest uint64) {
	b, run := &rc.Batch, &rc.run
	shape := view.slots[bits.TrailingZeros64(members)%blockSize].Shape
	if basis.removal || basis.age == 0 || shape == nil || !shape.runs {
		return members
	}
	run.Age, run.Span = int(basis.age), basis.span()
	if rest = view.tracks.Gather(run, members, shape.pool, b.Snapshot, b.Snapshot-1); run.Count > 0 {
		lane, lanes := len(b.Rows.Lanes), run.Count*shape.Format.Stride()
		b.Rows.Lanes = slices.Grow(b.Rows.Lanes, lanes)[:lane+lanes]
		rows, groups := delta.VectorAt(b.Rows.Lanes[lane:]), shape.groups
		for n := range run.Rows[:run.Count] {
			run.Rows[n] = rows.Next(n * groups)
		}
		view.tracks.Ahead(run, bits.TrailingZeros64(members), view.next, b.Snapshot)
		tables.DecodeRun(r, shape.Format, run)
		b.Runs = append(b.Runs, Run{shape, members &^ rest, &view.indices, int32(lane), b.Snapshot - int64(run.Age), view})
	}
	return rest
}

// ItemOf says what the message on Channel that starts with a byte is.
func ItemOf(head byte) bitstats.Item {
	if head&1 == 0 {
		return bitstats.Tables
	}
	return bitstats.Oversize
}

// ReadReliable reads a message from Channel into Batch, which is then to be committed.
func (rc *Receiver) ReadReliable(message []byte) error {
	r := &rc.r
	r.Reset(message)
	if r.Bool() {
		return rc.readOversize(r)
	}
	rc.begin(0)
	tables, err := rc.tables[rc.version&(1<<versionBits-1)].ReadChanges(r, func() *delta.Format {
		if shape := rc.shapes.read(r); shape != nil {
			return shape.Format
		}
		return nil
	})
	if err != nil {
		return link.ErrMalformed
	}
	rc.version++
	rc.tables[rc.version&(1<<versionBits-1)] = tables
	return nil
}

func (rc *Receiver) readOversize(r *bitio.Reader) error {
	b := rc.begin(int64(r.Uint()))
	at := r.Int()
	if at < -maxSparseGroups*blockSize || at >= MaxEntities {
		return link.ErrMalformed
	}
	rec := Record{slot: slot(at)}
	var base delta.Baseline
	chained := r.Bool()
	last := rc.oversize[rec.slot]
	switch {
	case b.Snapshot < rc.levelStart || chained && last == nil:
		return nil // its entity has gone since
	case chained:
		rec.Header, rec.Index, base = last.Header, plan.Index(last.ID), delta.Baseline{Age: 1, Newer: last.row}
	default:
		if rc.readIntroduction(r, &rec); r.Failed() {
			return link.ErrMalformed
		}
	}
	rec.Lane, rec.Blob = extend(&b.Rows, rec.Shape.Format)
	if delta.DefaultTables.Decode(r, rec.Shape.Format, b.Row(&rec), base); r.Failed() {
		return link.ErrMalformed
	}
	if !chained {
		last = &pinned{Header: rec.Header, row: rec.Shape.Format.NewRow()}
		rc.oversize[rec.slot] = last
	}
	last.row.Set(b.Row(&rec))
	last.snapshot = b.Snapshot
	if b.Snapshot > rc.heard(rec.slot) && (!chained || rc.slot(rec.slot).Header == rec.Header) {
		b.Records = append(b.Records, rec)
	}
	return nil
}
