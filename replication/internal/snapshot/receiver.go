package snapshot

import (
	"errors"
	"math"
	"slices"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/replication/internal/history"
)

// ErrNoBaseline is for a record that builds on a row that the client does not hold. No correct server sends one.
var ErrNoBaseline = errors.New("a record names a baseline that this client does not hold")

// Receiver is the recent past of every entity on a client.
type Receiver struct {
	// Newest is the newest snapshot of which anything has been accepted.
	Newest int64
	decoder

	measuring decoder // for Measure

	groups     [2][]*receivedGroup // aligned and mixed
	levelStart int64               // snapshots before it are of another level
	tables     [1 << versionBits]*delta.CodeTables
	version    int64
	oversize   map[slot]*pinned
	serial     uint32 // of the batch
	run        delta.Run
	r          bitio.Reader
	complete   int64 // the newest snapshot of which every part has come
	parts      int   // of Newest, that have come
	total      int   // that Newest has, or 0 if that is not known
}

// receivedGroup is one view.
type receivedGroup struct {
	tracks  history.Tracks
	next    *history.Tracks // of the view after it, if that was made later
	slots   [blockSize]slotState
	indices [blockSize]uint32
	serial  uint32 // the last batch that named any of them
	named   uint64 // and which
}

// slotState is the entity in one seat.
type slotState struct {
	Header       // zero while there is none
	start  int64 // the snapshot that brought this header, or the last removal
}

// pinned is an entity's last parcel.
type pinned struct {
	Header
	row      delta.Row
	snapshot int64
}

// NewReceiver returns a receiver that takes nothing until it is Reset.
func NewReceiver(shapes *Shapes) *Receiver {
	rc := &Receiver{decoder: decoder{shapes: shapes}, levelStart: math.MaxInt64, oversize: map[slot]*pinned{}}
	for i := range rc.tables {
		rc.tables[i] = delta.DefaultTables
	}
	return rc
}

// Reset forgets every entity, and takes only snapshots from floor on.
func (rc *Receiver) Reset(floor int64) {
	for _, b := range slices.Concat(rc.groups[:]...) {
		for i := 0; b != nil && i < blockSize; i++ {
			b.tracks[i].Release()
		}
	}
	clear(rc.oversize)
	rc.groups, rc.levelStart, rc.Newest, rc.complete = [2][]*receivedGroup{}, floor, max(rc.Newest, floor-1), floor-1
}

func (rc *Receiver) group(number int) *receivedGroup {
	views := &rc.groups[0]
	if number < 0 {
		views, number = &rc.groups[1], -1-number
	}
	if missing := number + 1 - len(*views); missing > 0 {
		*views = append(*views, make([]*receivedGroup, missing)...)
	}
	if (*views)[number] == nil {
		(*views)[number] = new(receivedGroup)
		if number > 0 && (*views)[number-1] != nil {
			(*views)[number-1].next = &(*views)[number].tracks
		}
	}
	return (*views)[number]
}

func (rc *Receiver) slot(at slot) *slotState { return &rc.group(at.group()).slots[at.place()] }

func (rc *Receiver) track(at slot) *history.Track { return &rc.group(at.group()).tracks[at.place()] }

// heard returns the newest snapshot that has spoken of a seat.
func (rc *Receiver) heard(at slot) int64 { return max(rc.slot(at).start, rc.track(at).Newest()) }

// LevelStart returns the first snapshot of the present level.
func (rc *Receiver) LevelStart() int64 { return rc.levelStart }

// Settled returns the newest snapshot in which every entity that has not been heard
// of is taken to be unchanged. It is a guess only while the budget cuts every snapshot short.
func (rc *Receiver) Settled() int64 {
	if rc.BudgetLimited() {
		return rc.Newest - 1
	}
	return rc.complete
}

// BudgetLimited reports whether no snapshot has been whole for a while, as when the budget cuts them short.
func (rc *Receiver) BudgetLimited() bool { return rc.Newest-rc.complete > history.MaxLag }

// Commit makes Batch part of the past, and marks in its records what each means.
func (rc *Receiver) Commit() {
	b := &rc.Batch
	for i := range b.Runs {
		rc.commitRun(&b.Runs[i])
	}
	for i := range b.Records {
		rec := &b.Records[i]
		s := rc.slot(rec.slot)
		rec.Late = b.Snapshot <= rc.heard(rec.slot)
		if rec.Header != s.Header || rec.Shape == nil {
			// Of two headers the newer wins. The server has seen the change, so it will not build on the loser.
			if rec.Ignored = rec.Late; rec.Ignored {
				continue
			}
			// A removal from an empty seat changes nothing: it is a repeat, and its entity may be back in another.
			rec.Ignored = rec.Shape == nil && s.Shape == nil
			rc.replace(s, rec)
		}
		if rec.Shape != nil {
			rec.UnchangedAt = max(rec.UnchangedAt, min(rc.complete, b.Snapshot-1))
			rc.track(rec.slot).Put(b.Snapshot, b.Row(rec))
		}
	}
	if b.part >= 0 {
		rc.countPart(b)
	}
}

func (rc *Receiver) commitRun(run *Run) {
	b := &rc.Batch
	run.UnchangedAt = max(run.UnchangedAt, min(rc.complete, b.Snapshot-1))
	run.group.tracks.Put(run.Members, b.Snapshot, delta.VectorAt(b.Rows.Lanes[run.Lane:]), run.Shape.groups)
}

func (rc *Receiver) replace(s *slotState, rec *Record) {
	track := rc.track(rec.slot)
	track.Release()
	s.Header, s.start = rec.Header, rc.Batch.Snapshot
	rc.group(rec.slot.group()).indices[rec.slot.place()] = rec.Index
	if rec.New = rec.Shape != nil; rec.New {
		*track = rec.Shape.pool.New()
	}
	if p := rc.oversize[rec.slot]; p != nil && p.snapshot < s.start && p.Header != s.Header {
		delete(rc.oversize, rec.slot)
	}
}

func (rc *Receiver) countPart(b *Batch) {
	if b.Snapshot > rc.Newest {
		rc.Newest, rc.parts, rc.total = b.Snapshot, 0, 0
	}
	if b.Snapshot == rc.Newest {
		if rc.parts++; b.complete {
			rc.total = b.part + 1
		}
		if rc.parts == rc.total {
			rc.complete = b.Snapshot
		}
	}
}
