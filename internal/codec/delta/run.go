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
	// Prefetch is the starts of rows that the caller is about to need; any may be nil. Reading bits
	// leaves the memory idle, so decoding prefetches one more vector of each with every record.
	Prefetch [3]*Vector
}

// runScratch is where the encoding kernels pass results on. For each vector of each record it has
// the residuals, which are then replaced by their bits, and the code of the mask.
type runScratch [MaxRun * maxRunLanes / VectorLanes][2]Vector

// runCoder is a run together with the models for its records. One age and span leave at most two contexts.
type runCoder struct {
	*Run
	idleRecords uint64    // a bit for each record in stateIdle
	context     int       // of the other records
	ratio       int64     // their ageRatio
	models      [2]*model // for the other records, and for the idle ones
}

func (run *runCoder) prepare(ct *CodeTables, f *Format) {
	first := firstContext(run.Age)
	if run.Span == 0 {
		run.context = first + stateSingle
		copy(run.Older[:run.Count], run.Newer[:])
	} else {
		run.context = first + stateMoving
		run.ratio = ageRatio(run.Age, run.Span)
		run.idleRecords = findIdleFast(run.Run, f.Vectors())
	}
	run.models = [2]*model{ct.model(f, run.context), ct.model(f, first+stateIdle)}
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
	n := len(f.Lanes())
	w.Reserve(run.Count * n * maxLaneBits)
	// The kernels take what they can. Each turn of the loop does one record at which they have stopped.
	for i := encodeFast(w, run, f.Vectors(), 0); i < run.Count; i = encodeFast(w, run, f.Vectors(), i+1) {
		run.model(i).encode(w, run.Rows[i].Lanes(n), run.Newer[i].Lanes(n), run.Older[i].Lanes(n), int64(run.Age), run.ratio)
		run.Ends[i] = int32(w.Len())
	}
}

// DecodeRun is Decode for a run. It zeroes the padding of the rows.
func (ct *CodeTables) DecodeRun(r *bitio.Reader, f *Format, records *Run) {
	run := &runCoder{Run: records}
	run.prepare(ct, f)
	n := len(f.Lanes())
	for i := readFast(r, run, f.Vectors(), 0); i < run.Count; i = readFast(r, run, f.Vectors(), i+1) {
		*run.Rows[i].Next(f.Vectors() - 1) = Vector{}
		run.model(i).readResiduals(r, run.Rows[i].Lanes(n), nil)
	}
	if reconstructFast(run, f.Vectors()) {
		return
	}
	for i := range run.Count {
		run.model(i).reconstruct(run.Rows[i].Lanes(n), run.Newer[i].Lanes(n), run.Older[i].Lanes(n), int64(run.Age), run.ratio)
	}
}
