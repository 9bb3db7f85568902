package snapshot

import (
	"math"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/history"
)

// This file has a Receiver's state, and commits to it the batches that read.go and reliable.go decode.

// Receiver holds the recent rows of every entity on a client. For each datagram, call Read, and then Commit if it is accepted.
type Receiver struct {
	// History has a row for each record that has been committed, even an unchanged one. Its slots are
	// numbered in the order in which their blocks were first needed. After a removal a slot keeps its
	// lanes, though not its blobs, until another entity takes it. Reset replaces the history.
	History *history.History

	progress
	decoder

	measuring decoder // for Measure

	pages      []*receivedPage  // by their number plus maxRosters; nil until needed
	blocks     []*receivedBlock // by their number in History
	levelStart int64            // snapshots before it are of another level
	tables     [1 << versionBits]*delta.CodeTables
	version    int64 // of the newest tables
	oversize   map[slotID]*receivedOversize
	batchCount uint32 // counts the datagrams read
	run        delta.Run
	r          bitio.Reader // for ReadReliable
}

// receivedPage is a client's side of one page.
type receivedPage struct {
	blocks  [pageWords]*receivedBlock // by word; nil until needed
	formats formatSets
}

// receivedBlock is a client's side of one word of a page.
type receivedBlock struct {
	number      int    // in the history
	lastBatch   uint32 // the last batchCount at which it had a segment
	inBatch     uint64 // the slots in that batch, to reject one that comes twice
	lastStart   int64  // no slot's since is later
	lastVacated int64  // the last snapshot that removed or replaced an entity here
	slots       [blockSize]receivedSlot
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
	rc := &Receiver{History: history.New(shapes.depth), decoder: decoder{shapes: shapes}, levelStart: math.MaxInt64, oversize: map[slotID]*receivedOversize{}}
	for i := range rc.tables {
		rc.tables[i] = delta.DefaultTables
	}
	return rc
}

// Reset forgets every entity, and accepts only snapshots from levelStart on.
func (rc *Receiver) Reset(levelStart int64) {
	clear(rc.oversize)
	rc.History, rc.pages, rc.blocks = history.New(rc.shapes.depth), nil, nil
	rc.levelStart = levelStart
	rc.progress = progress{Newest: max(rc.Newest, levelStart-1), complete: levelStart - 1}
}

// LevelStart returns the first snapshot of the present level.
func (rc *Receiver) LevelStart() int64 { return rc.levelStart }

func (rc *Receiver) page(number int) *receivedPage {
	at := number + maxRosters
	if missing := at + 1 - len(rc.pages); missing > 0 {
		rc.pages = append(rc.pages, make([]*receivedPage, missing)...)
	}
	if rc.pages[at] == nil {
		rc.pages[at] = new(receivedPage)
	}
	return rc.pages[at]
}

func (rc *Receiver) block(page, w int) *receivedBlock {
	b := &rc.page(page).blocks[w]
	if *b == nil {
		*b = &receivedBlock{number: len(rc.blocks)}
		rc.blocks = append(rc.blocks, *b)
		rc.History.Grow(len(rc.blocks))
	}
	return *b
}

// startedAfter returns those of some slots whose header came after a snapshot.
func (b *receivedBlock) startedAfter(members uint64, snapshot int64) (later uint64) {
	if b.lastStart <= snapshot {
		return 0
	}
	for i := range history.SetBits(members) {
		later |= bit(b.slots[i].since > snapshot) << i
	}
	return later
}

func (rc *Receiver) historySlot(at slotID) int {
	return rc.block(at.page(), at.slot()/blockSize).number*blockSize + at.slot()%blockSize
}

func (rc *Receiver) state(slot int) *receivedSlot {
	return &rc.blocks[slot/blockSize].slots[slot%blockSize]
}

// Header returns the header of the entity in a slot of the history. It is zero if there is none.
func (rc *Receiver) Header(slot int) EntityHeader { return rc.state(slot).EntityHeader }

// RunRecord returns one member of a run that has just been committed as a record of its own.
func (rc *Receiver) RunRecord(run *Run, i int) Record {
	slot := run.Block*blockSize + i
	h := rc.Header(slot)
	row := rc.History.At(slot, rc.Batch.Snapshot, len(h.Shape.Row.Lanes))
	return Record{EntityHeader: h, Index: plan.Index(h.ID), Slot: slot, Row: row, UnchangedAt: run.UnchangedAt}
}

// lastUpdate returns the newest snapshot that had a record or a removal for a slot.
func (rc *Receiver) lastUpdate(slot int) int64 {
	state := rc.state(slot)
	if state.Shape == nil {
		return state.since
	}
	return max(state.since, rc.History.Last(slot))
}

// Commit stores the rows of Batch, and sets the flags of its records.
func (rc *Receiver) Commit() {
	b := &rc.Batch
	rc.History.Advance(b.Snapshot)
	unchangedAt := rc.completeBefore(b.Snapshot)
	for i := range b.Runs {
		run := &b.Runs[i]
		run.UnchangedAt = max(run.UnchangedAt, unchangedAt)
		rc.History.PutRun(run.Block, run.Members, b.Snapshot, run.rows, run.format.vectors)
	}
	for i := range b.Records {
		rec := &b.Records[i]
		rec.Late = b.Snapshot <= rc.lastUpdate(rec.Slot)
		rec.UnchangedAt = max(rec.UnchangedAt, unchangedAt)
		switch held := rc.Header(rec.Slot); {
		case rec.Shape != nil && rec.EntityHeader == held:
			rc.History.Put(rec.Slot, b.Snapshot, rec.Row)
		case rec.Late: // of two headers the newer wins; the server has seen the change, so it will not build on the loser
			rec.Ignored = true
		default:
			// A removal from an empty slot changes nothing: it is a repeat, and its entity may be back in another.
			rec.Ignored = rec.Shape == nil && held.Shape == nil
			rc.replaceEntity(rec)
		}
	}
	if b.part >= 0 {
		rc.countPart(b)
	}
}

// replaceEntity gives a slot a record's header and row, or empties it.
func (rc *Receiver) replaceEntity(rec *Record) {
	snapshot, b, state := rc.Batch.Snapshot, rc.blocks[rec.Slot/blockSize], rc.state(rec.Slot)
	wasEmpty := state.Shape == nil
	if !wasEmpty {
		b.lastVacated = max(b.lastVacated, snapshot)
	}
	rec.New, rec.KeepsRows = rec.Shape != nil, rec.SharesRowsWith(state.EntityHeader)
	state.EntityHeader, state.since = rec.EntityHeader, snapshot
	b.lastStart = max(b.lastStart, snapshot)
	switch formats := &rc.page(rec.slotID.page()).formats; {
	case rec.KeepsRows:
		rc.History.Put(rec.Slot, snapshot, rec.Row)
	case rec.New:
		rc.History.Start(rec.Slot, snapshot, rec.Row)
		formats.assign(rec.slotID.slot(), rec.Shape.format)
	case !wasEmpty:
		rc.History.ReleaseBlobs(rec.Slot)
		formats.assign(rec.slotID.slot(), nil)
	}
	if last := rc.oversize[rec.slotID]; last != nil && last.snapshot < snapshot && last.EntityHeader != rec.EntityHeader {
		delete(rc.oversize, rec.slotID)
	}
}

// SharesRowsWith reports whether two headers are of one entity, and differ at most in components that add nothing to its row.
func (h EntityHeader) SharesRowsWith(other EntityHeader) bool {
	if h.Shape == nil || other.Shape == nil || h.Shape.format != other.Shape.format {
		return false
	}
	h.Shape = other.Shape
	return h == other
}
