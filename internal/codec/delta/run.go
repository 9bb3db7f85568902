package delta

import "github.com/oyako-net/oyako/internal/codec/bitio"

const (
	// MaxRun is the most records in a [Run].
	MaxRun = 64
	// maxRunLanes keeps a record in a run below 400 bytes, whatever its values.
	maxRunLanes = 48
)

// Run is consecutive records of one format, with baselines of one age and span. Coding
// a run gives the same bits as coding its records one by one, several times faster.
type Run struct {
	scratch runScratch

	Count int
	// Age, above 0, and Span are as in a [Baseline]. Without a span, coding overwrites Older with Newer.
	Age, Span          int
	Rows, Newer, Older [MaxRun]*Vector // padded rows
	// Ends is set by encoding: the writer's length after each record.
	Ends [MaxRun]int32
}

// all returns a bit for each record.
func (run *Run) all() uint64 { return 1<<uint(run.Count) - 1 }

// runScratch is where the encoding kernels pass results on. For each vector of a row and each
// record it has the residuals, which are then replaced by their bits and the code of the mask.
type runScratch [maxRunLanes / VectorLanes][MaxRun]Vector

// runCoder is a run together with the models for its records. One age and span leave at most two contexts.
type runCoder struct {
	*Run
	format      *Format
	idleRecords uint64    // a bit for each record in stateIdle
	context     int       // of the other records
	ratio       int64     // their ageRatio
	models      [2]*model // for the other records, and for the idle ones
}

func (run *runCoder) prepare(ct *CodeTables, f *Format) {
	first := firstContext(run.Age)
	run.format = f
	if run.Span == 0 {
		run.context = first + stateSingle
		copy(run.Older[:run.Count], run.Newer[:])
	} else {
		run.context = first + stateMoving
		run.ratio = ageRatio(run.Age, run.Span)
		run.idleRecords = findIdleFast(run.Run, f.Vectors())
	}
	models := ct.models(f)
	run.models[0], run.models[1] = models[run.context], models[first+stateIdle]
}

// findIdle returns a bit for each record whose two baseline rows are equal.
func findIdle(run *Run, vectors int) (idle uint64) {
	for i, newer := range run.Newer[:run.Count] {
		if older := run.Older[i%MaxRun]; !newer.Differs(older) && newer.Equal(older, vectors) {
			idle |= 1 << (i % MaxRun)
		}
	}
	return idle
}

func (run *runCoder) model(i int) *model { return run.models[run.idleRecords>>i&1] }

// EncodeRun is Encode for a run.
func (ct *CodeTables) EncodeRun(w *bitio.Writer, f *Format, run *Run) {
	ct.encodeRun(w, f, &runCoder{Run: run})
}

func (ct *CodeTables) encodeRun(w *bitio.Writer, f *Format, run *runCoder) {
	run.prepare(ct, f)
	w.Reserve(run.Count * len(f.Lanes()) * maxLaneBits)
	if _, done := encodeFast(w, run); done {
		return
	}
	for i := range run.Count {
		run.encodeRecord(w, i)
	}
}

// encodeRecord writes one record in plain Go.
func (run *runCoder) encodeRecord(w *bitio.Writer, i int) {
	n := len(run.format.Lanes())
	run.model(i).encode(w, run.Rows[i].Lanes(n), run.Newer[i].Lanes(n), run.Older[i].Lanes(n), int64(run.Age), run.ratio)
	run.Ends[i] = int32(w.Len())
}

// DecodeRun is Decode for a run. It zeroes the padding of the rows.
func (ct *CodeTables) DecodeRun(r *bitio.Reader, f *Format, records *Run) {
	run := &runCoder{Run: records}
	run.prepare(ct, f)
	if _, done := decodeFast(r, run); done {
		return
	}
	n := len(f.Lanes())
	for i := range run.Count {
		run.readRecord(r, i)
		run.model(i).reconstruct(run.Rows[i].Lanes(n), run.Newer[i].Lanes(n), run.Older[i].Lanes(n), int64(run.Age), run.ratio)
	}
}

// readRecord reads the residuals of one record in plain Go.
func (run *runCoder) readRecord(r *bitio.Reader, i int) {
	*run.Rows[i].Next(run.format.Vectors() - 1) = Vector{}
	run.model(i).readResiduals(r, run.Rows[i].Lanes(len(run.format.Lanes())), nil)
}
