package snapshot

import (
	"errors"
	"math"
	"slices"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/replication/internal/history"
)

// This file has a Receiver's state, and commits to it the batches that decoder.go and reliable.go decode.

// ErrNoBaseline is for a record that builds on a row that the client does not hold. No correct server sends one.
var ErrNoBaseline = errors.New("a record names a baseline that this client does not hold")

// Receiver holds the recent rows of every entity on a client. For each datagram, call Read, and then Commit if it is accepted.
type Receiver struct {
	progress
	decoder

	measuring decoder // for Measure

	groups     [2][]*receivedGroup // dense by number, and sparse by -1-number
	levelStart int64               // snapshots before it are of another level
	tables     [1 << versionBits]*delta.CodeTables
	version    int64 // of the newest tables
	oversize   map[slotID]*receivedOversize
	batchCount uint32 // counts the datagrams read
	run        delta.Run
	r          bitio.Reader // for ReadReliable
}

// receivedGroup is a client's side of one group: the entity in each slot, and its recent rows.
type receivedGroup struct {
	tracks    history.Tracks
	next      *history.Tracks // of the following group, if that was made later; for prefetching
	slots     [blockSize]receivedSlot
	indices   [blockSize]uint32
	lastBatch uint32 // the last batchCount at which it had a segment
	inBatch   uint64 // the slots in that batch, to reject one that comes twice
}

// receivedSlot says which entity is in a slot, and since when.
type receivedSlot struct {
	EntityHeader       // zero while there is none
	since        int64 // the snapshot that brought this header, or the last removal
}

// receivedOversize is an entity's last oversize record, which is the baseline of its next.
type receivedOversize struct {
	EntityHeader
	row      delta.Row
	snapshot int64
}

// NewReceiver returns a receiver that accepts nothing until it is Reset.
func NewReceiver(shapes *Shapes) *Receiver {
	rc := &Receiver{decoder: decoder{shapes: shapes}, levelStart: math.MaxInt64, oversize: map[slotID]*receivedOversize{}}
	for i := range rc.tables {
		rc.tables[i] = delta.DefaultTables
	}
	return rc
}

// Reset forgets every entity, and accepts only snapshots from levelStart on.
func (rc *Receiver) Reset(levelStart int64) {
	for _, g := range slices.Concat(rc.groups[:]...) {
		for i := 0; g != nil && i < blockSize; i++ {
			g.tracks[i].Release()
		}
	}
	clear(rc.oversize)
	rc.groups = [2][]*receivedGroup{}
	rc.levelStart = levelStart
	rc.progress = progress{Newest: max(rc.Newest, levelStart-1), complete: levelStart - 1}
}

func (rc *Receiver) group(number int) *receivedGroup {
	groups := &rc.groups[0]
	if number < 0 {
		groups, number = &rc.groups[1], -1-number
	}
	if missing := number + 1 - len(*groups); missing > 0 {
		*groups = append(*groups, make([]*receivedGroup, missing)...)
	}
	if (*groups)[number] == nil {
		(*groups)[number] = new(receivedGroup)
		if number > 0 && (*groups)[number-1] != nil {
			(*groups)[number-1].next = &(*groups)[number].tracks
		}
	}
	return (*groups)[number]
}

func (rc *Receiver) state(at slotID) *receivedSlot { return &rc.group(at.group()).slots[at.slot()] }

func (rc *Receiver) track(at slotID) *history.Track { return &rc.group(at.group()).tracks[at.slot()] }

// lastUpdate returns the newest snapshot that had a record or a removal for a slot.
func (rc *Receiver) lastUpdate(at slotID) int64 {
	return max(rc.state(at).since, rc.track(at).Newest())
}

// LevelStart returns the first snapshot of the present level.
func (rc *Receiver) LevelStart() int64 { return rc.levelStart }

// Commit stores the rows of Batch, and sets the flags of its records.
func (rc *Receiver) Commit() {
	b := &rc.Batch
	unchangedAt := min(rc.complete, b.Snapshot-1)
	for i := range b.Runs {
		run := &b.Runs[i]
		run.UnchangedAt = max(run.UnchangedAt, unchangedAt)
		run.group.tracks.Put(run.Members, b.Snapshot, delta.VectorAt(b.Rows.Lanes[run.Lane:]), run.Shape.vectors)
	}
	for i := range b.Records {
		rec := &b.Records[i]
		s := rc.state(rec.slotID)
		rec.Late = b.Snapshot <= rc.lastUpdate(rec.slotID)
		if rec.EntityHeader != s.EntityHeader || rec.Shape == nil {
			// Of two headers the newer wins. The server has seen the change, so it will not build on the loser.
			rec.Ignored = rec.Late
			if rec.Ignored {
				continue
			}
			// A removal from an empty slot changes nothing: it is a repeat, and its entity may be back in another.
			rec.Ignored = rec.Shape == nil && s.Shape == nil
			rc.replaceEntity(s, rec)
		}
		if rec.Shape != nil {
			rec.UnchangedAt = max(rec.UnchangedAt, unchangedAt)
			rc.track(rec.slotID).Put(b.Snapshot, b.Row(rec))
		}
	}
	if b.part >= 0 {
		rc.countPart(b)
	}
}

// replaceEntity gives a slot a record's header, and drops the rows that it had.
func (rc *Receiver) replaceEntity(s *receivedSlot, rec *Record) {
	track := rc.track(rec.slotID)
	track.Release()
	s.EntityHeader, s.since = rec.EntityHeader, rc.Batch.Snapshot
	rc.group(rec.slotID.group()).indices[rec.slotID.slot()] = rec.Index
	rec.New = rec.Shape != nil
	if rec.New {
		*track = rec.Shape.pool.New()
	}
	if last := rc.oversize[rec.slotID]; last != nil && last.snapshot < s.since && last.EntityHeader != s.EntityHeader {
		delete(rc.oversize, rec.slotID)
	}
}
