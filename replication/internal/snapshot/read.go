package snapshot

import (
	"errors"
	"math/bits"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/replication/internal/history"
	"github.com/oyako-net/oyako/replication/internal/link"
)

// This file reads a datagram's state against what a Receiver holds, and changes none of that.

// ErrNoBaseline is for a record that builds on a row that the client does not hold. No correct server sends one.
var ErrNoBaseline = errors.New("a record names a baseline that this client does not hold")

// Read decodes a datagram's state into Batch. Nothing takes effect until Commit.
// Expected is an estimate of the server's newest snapshot.
func (rc *Receiver) Read(r *bitio.Reader, expected int64) error {
	version := rc.readStateHeader(r, expected, rc.version)
	if rc.Batch.Snapshot < max(rc.levelStart, rc.Newest-history.MaxLag) || version > rc.version {
		return link.ErrStale
	}
	rc.batchCount++
	tables := rc.tables[version&(1<<versionBits-1)]
	return rc.readSegments(r, rc, func(seg segment) error {
		inRuns, err := rc.checkMembers(seg)
		if err != nil {
			return err
		}
		if inRuns {
			rc.readRuns(r, tables, seg)
			return nil
		}
		first := len(rc.Batch.Records)
		err = rc.readOneByOne(r, tables, rc, seg)
		for i := first; i < len(rc.Batch.Records); i++ {
			rc.Batch.Records[i].Slot = rc.historySlot(rc.Batch.Records[i].slotID)
		}
		return err
	})
}

// checkMembers fails if a slot comes twice in the datagram. It reports whether the segment's records can make runs.
func (rc *Receiver) checkMembers(seg segment) (inRuns bool, err error) {
	h, snapshot := rc.History, rc.Batch.Snapshot
	_, older := seg.baseline.snapshots(snapshot)
	inRuns = seg.format != nil && seg.format.allowsRuns && !seg.baseline.withBlobs && older >= h.Oldest()
	for w, members := range seg.members {
		if members == 0 {
			continue
		}
		b := rc.block(seg.page, seg.first+w)
		if b.lastBatch != rc.batchCount {
			b.lastBatch, b.inBatch = rc.batchCount, 0
		}
		if b.inBatch&members != 0 {
			return false, link.ErrMalformed
		}
		b.inBatch |= members
		inRuns = inRuns && b.startedAfter(members, snapshot-1) == 0 && h.StartedAfter(b.number, members, older) == 0 &&
			members&h.ChangedIn(b.number, snapshot-1, h.Newest()) == 0
	}
	return inRuns, nil
}

// readRuns adds a segment's records to the batch's Runs.
func (rc *Receiver) readRuns(r *bitio.Reader, tables *delta.CodeTables, seg segment) {
	b, run, vectors := &rc.Batch, &rc.run, seg.format.vectors
	rows := delta.VectorAt(b.addLanes(countSlots(seg.members) * vectors * delta.VectorLanes))
	run.Count, run.Age, run.Span = 0, int(seg.baseline.age), seg.baseline.span()
	next := 0 // in rows
	for w, members := range seg.members {
		count := bits.OnesCount64(members)
		if count == 0 {
			continue
		}
		if run.Count+count > delta.MaxRun {
			tables.DecodeRun(r, seg.format.lanesOnly, run)
			run.Count = 0
		}
		number := rc.block(seg.page, seg.first+w).number
		b.Runs = append(b.Runs, Run{number, members, b.Snapshot - int64(run.Age), rows.Next(next), seg.format})
		for n := range count {
			run.Rows[(run.Count+n)%delta.MaxRun] = rows.Next(next)
			next += vectors
		}
		gatherBaselines(run, rc.History, number, members, b.Snapshot)
	}
	tables.DecodeRun(r, seg.format.lanesOnly, run)
}

func (rc *Receiver) formatsOf(seg segment, snapshot int64) (formatSets, error) {
	p := rc.page(seg.page)
	for w, members := range seg.members {
		if b := p.blocks[seg.first+w]; b != nil && b.startedAfter(members, snapshot) != 0 {
			return nil, link.ErrStale // the order of the records depends on formats that are gone
		}
	}
	return p.formats, nil
}

func (rc *Receiver) setMoving(sec section, ref baselineRef, snapshot int64, moving []uint64) error {
	p, h := rc.page(sec.page), rc.History
	newer, older := ref.snapshots(snapshot)
	if older < h.Oldest() {
		return ErrNoBaseline
	}
	newer = min(newer, h.Newest())
	for w := range moving {
		b := p.blocks[sec.first+w]
		if b == nil {
			continue
		}
		if b.lastVacated > snapshot {
			return link.ErrStale // rows that it builds on may have gone
		}
		for i := range p.formats {
			members := p.formats[i].slots[sec.first+w]
			members &^= h.StartedAfter(b.number, members, older) | b.startedAfter(members, snapshot)
			moving[w] |= p.formats[i].format.moving(h, b.number, members, older, newer, &rc.run)
		}
	}
	return nil
}

func (rc *Receiver) baselineOf(at slotID, ref baselineRef, snapshot int64) (EntityHeader, *history.History, int, error) {
	slot, h := rc.historySlot(at), rc.History
	state := rc.state(slot)
	_, older := ref.snapshots(snapshot)
	if state.Shape == nil || older < max(h.First(slot), h.Oldest()) {
		return EntityHeader{}, nil, 0, ErrNoBaseline
	}
	return state.EntityHeader, h, slot, nil
}
