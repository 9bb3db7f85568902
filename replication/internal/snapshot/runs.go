package snapshot

import (
	"math/bits"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/replication/internal/history"
)

// This file gathers rows from the history into runs, which are coded several times faster than single records.

// gatherBaselines adds to a run the baselines of some slots of a block, for their records of a snapshot.
func gatherBaselines(run *delta.Run, h *history.History, number int, members uint64, snapshot int64) {
	h.Gather(run.Newer[run.Count:], number, members, snapshot-int64(run.Age))
	if run.Span > 0 {
		h.Gather(run.Older[run.Count:], number, members, snapshot-int64(run.Age+run.Span))
	}
	run.Count += bits.OnesCount64(members)
}

// runWriter collects entities of one format, from any blocks, into runs.
type runWriter struct {
	delta.Run
	w      *bitio.Writer
	arena  int // w's number
	key    recordKey
	format *rowFormat
	table  *recordTable // where the records are to be noted, or nil
	parts  []runPart
}

// runPart is the entities of one block in a run.
type runPart struct {
	number  int
	members uint64
}

// beginRuns starts on records that go to the end of a writer. The table, unless nil, must have room for their blocks.
func (e *Encoder) beginRuns(w *bitio.Writer, arena int, key recordKey, format *rowFormat, table *recordTable) {
	run := &e.run
	run.w, run.arena, run.key, run.format, run.table = w, arena, key, format, table
	run.Age, run.Span = int(key.baseline.age), key.baseline.span()
}

// addToRun adds some entities of a block, and first encodes the run if they would not fit.
func (e *Encoder) addToRun(number int, members uint64) {
	run, count := &e.run, bits.OnesCount64(members)
	if count == 0 {
		return
	}
	if run.Count+count > delta.MaxRun {
		e.endRun()
	}
	h := e.store.histories[run.key.role]
	h.Gather(run.Rows[run.Count:], number, members, e.store.now)
	gatherBaselines(&run.Run, h, number, members, e.store.now)
	run.parts = append(run.parts, runPart{number, members})
}

// endRun encodes the entities that have been added.
func (e *Encoder) endRun() {
	run := &e.run
	if run.Count == 0 {
		return
	}
	from := run.w.Len()
	if e.trainer != nil && run.format.sent.Load() {
		e.trainer.EncodeRun(run.w, run.key.tables, run.format.lanesOnly, &run.Run)
	} else {
		run.key.tables.EncodeRun(run.w, run.format.lanesOnly, &run.Run)
	}
	for i, n := 0, 0; i < len(run.parts) && run.table != nil; i++ {
		records := run.table.blocks[run.parts[i].number]
		for members := run.parts[i].members; members != 0; members &= members - 1 {
			to := int(run.Ends[n%delta.MaxRun])
			records[bits.TrailingZeros64(members)%blockSize] = recordIn(run.w, run.arena, from, to)
			from = to
			n++
		}
	}
	run.Count, run.parts = 0, run.parts[:0]
}
