package snapshot

import (
	"math/bits"
	"slices"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/replication/internal/history"
	"github.com/oyako-net/oyako/replication/internal/link"
)

// This file reads a datagram's state on a client. Runs take a fast path here; other records go to the decoder.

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
		if err := rc.readRecord(r, tables, makeSlotID(number, slot), ref, &state.Header, &g.tracks[slot]); err != nil {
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
