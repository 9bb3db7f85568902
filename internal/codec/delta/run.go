package delta

import (
	"math/bits"

	"github.com/oyako-net/oyako/internal/codec/bitio"
)

// batch is a run, and how its records are coded.
type batch struct {
	*Run
	idle    uint64 // records whose two baseline rows are equal
	context int    // of the others
	reach   int64
	models  [2]*model // for the others, and for those
}

func (run *batch) prepare(b *CodeTables, f *Format) {
	first := 1 + states*int(ageBuckets[min(run.Age, len(ageBuckets)-1)])
	run.idle, run.context, run.reach = 0, first+single, 0
	if run.Span == 0 {
		copy(run.Older[:run.Count], run.Newer[:])
	} else {
		run.context, run.reach = first+moving, reachOf(run.Age, run.Span)
		run.idle = findIdleFast(run.Run, f.Vectors())
	}
	run.models = [2]*model{b.model(f, run.context), b.model(f, first+idle)}
}

func findIdle(run *Run, groups int) (idle uint64) {
	for i, newer := range run.Newer[:run.Count] {
		if older := run.Older[i%MaxRun]; !newer.Differs(older) && newer.Equal(older, groups) {
			idle |= 1 << (i % MaxRun)
		}
	}
	return idle
}

func (run *batch) model(i int) *model { return run.models[run.idle>>i&1] }

// EncodeRun is Encode for a run.
func (b *CodeTables) EncodeRun(w *bitio.Writer, f *Format, run *Run) {
	b.encodeRun(w, f, &batch{Run: run})
}

func (b *CodeTables) encodeRun(w *bitio.Writer, f *Format, run *batch) {
	run.prepare(b, f)
	n := len(f.Lanes())
	w.Reserve(run.Count * n * maxLaneBits)
	for i := encodeFast(w, run, f.Vectors(), 0); i < run.Count; i = encodeFast(w, run, f.Vectors(), i+1) {
		run.model(i).encode(w, run.Rows[i].Lanes(n), run.Newer[i].Lanes(n), run.Older[i].Lanes(n), int64(run.Age), run.reach)
		run.Ends[i] = int32(w.Len())
	}
}

// DecodeRun is Decode for a run. It pads the rows.
func (b *CodeTables) DecodeRun(r *bitio.Reader, f *Format, run *Run) {
	b.decodeRun(r, f, &batch{Run: run})
}

func (b *CodeTables) decodeRun(r *bitio.Reader, f *Format, run *batch) {
	run.prepare(b, f)
	n := len(f.Lanes())
	for i := readFast(r, run, f.Vectors(), 0); i < run.Count; i = readFast(r, run, f.Vectors(), i+1) {
		*run.Rows[i].Next(f.Vectors() - 1) = Vector{}
		run.model(i).readResiduals(r, run.Rows[i].Lanes(n), nil)
	}
	if reconstructFast(run, f.Vectors()) {
		return
	}
	for i := range run.Count {
		run.model(i).reconstruct(run.Rows[i].Lanes(n), run.Newer[i].Lanes(n), run.Older[i].Lanes(n), int64(run.Age), run.reach)
	}
}

// EncodeRun is [Book.EncodeRun], and learns from the records.
func (t *Trainer) EncodeRun(w *bitio.Writer, b *CodeTables, f *Format, run *Run) {
	coded := batch{Run: run}
	b.encodeRun(w, f, &coded)
	t.observe(f, run, coded.context, (1<<run.Count-1)&^coded.idle, coded.reach)
	t.observe(f, run, coded.context-moving+idle, coded.idle, 0)
}

// observe learns from some of a run's records.
func (t *Trainer) observe(f *Format, run *Run, context int, records uint64, reach int64) {
	if records == 0 {
		return
	}
	s, n := t.samplesOf(f, context), len(f.Lanes())
	s.seen += bits.OnesCount64(records)
	for s.skip < bits.OnesCount64(records) && t.fitting.samples != s {
		for ; s.skip > 0; s.skip-- {
			records &= records - 1
		}
		i := bits.TrailingZeros64(records)
		t.sample(s, run.Rows[i].Lanes(n), run.Newer[i].Lanes(n), run.Older[i].Lanes(n), run.Age, reach)
		records &= records - 1
	}
	s.skip -= bits.OnesCount64(records)
}
