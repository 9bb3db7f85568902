package delta

import (
	"math/bits"
	"unsafe"

	"github.com/oyako-net/oyako/internal/bitio"
)

const (
	// MaxRun is the most records in a [Run].
	MaxRun = 64
	// maxRunLanes keeps a record below 400 bytes, whatever its values.
	maxRunLanes = 48
)

// Group is eight lanes. A pointer to one also stands for a padded row: as many groups as its format has, ending in zeros.
type Group [groupLanes]uint32

// GroupAt returns the padded row that starts a slice of lanes.
func GroupAt(lanes []uint32) *Group { return (*Group)(lanes) }

// Next returns the group that lies n further on.
func (g *Group) Next(n int) *Group {
	return (*Group)(unsafe.Add(unsafe.Pointer(g), n*int(unsafe.Sizeof(*g))))
}

// Lanes returns the first n lanes of a padded row.
func (g *Group) Lanes(n int) []uint32 { return unsafe.Slice(&g[0], n) }

func (g *Group) differs(o *Group) bool {
	a, b := (*[4]uint64)(unsafe.Pointer(g)), (*[4]uint64)(unsafe.Pointer(o))
	return (a[0]^b[0])|(a[1]^b[1])|(a[2]^b[2])|(a[3]^b[3]) != 0
}

// Equal reports whether two padded rows of so many groups hold the same.
func (g *Group) Equal(o *Group, groups int) bool {
	for i := range groups {
		if g.Next(i).differs(o.Next(i)) {
			return false
		}
	}
	return true
}

// Set copies a padded row of so many groups.
func (g *Group) Set(o *Group, groups int) {
	for i := range groups {
		row := *o.Next(i) // by way of a copy, which cannot overlap
		*g.Next(i) = row
	}
}

// Groups returns how many groups a padded row has: at least one.
func (f *Format) Groups() int { return f.groups }

// Stride returns how many lanes a padded row has.
func (f *Format) Stride() int { return f.groups * groupLanes }

// Runs reports whether the format's records can go in a [Run].
func (f *Format) Runs() bool {
	return len(f.limits) == 0 && len(f.lanes) > 0 && len(f.lanes) <= maxRunLanes
}

// Run is consecutive records of one format, with baselines of one age and span. It
// makes the same bits as coding them one by one, several times faster.
type Run struct {
	scratch scratch

	Count int
	// Age, above 0, and Span are as in a [Baseline]. Older is not looked at without a span.
	Age, Span          int
	Rows, Newer, Older [MaxRun]*Group
	// Ends is set by encoding: the writer's length after each record.
	Ends [MaxRun]int32

	idle    uint64 // records whose two baseline rows are equal
	context int    // of the others
	reach   int64
	models  [2]*model // for the others, and for those
}

func (run *Run) prepare(b *Book, f *Format) {
	first := 1 + states*int(ageBuckets[min(run.Age, len(ageBuckets)-1)])
	run.idle, run.context, run.reach = 0, first+single, 0
	if run.Span == 0 {
		copy(run.Older[:run.Count], run.Newer[:])
	} else {
		run.context, run.reach = first+moving, reachOf(run.Age, run.Span)
		run.idle = findIdle(run, f.groups)
	}
	run.models = [2]*model{b.model(f, run.context), b.model(f, first+idle)}
}

func findIdle(run *Run, groups int) (idle uint64) {
	for i, newer := range run.Newer[:run.Count] {
		if older := run.Older[i%MaxRun]; !newer.differs(older) && newer.Equal(older, groups) {
			idle |= 1 << (i % MaxRun)
		}
	}
	return idle
}

func (run *Run) model(i int) *model { return run.models[run.idle>>i&1] }

// EncodeRun is [Book.Encode] for a run.
func (b *Book) EncodeRun(w *bitio.Writer, f *Format, run *Run) {
	run.prepare(b, f)
	n := len(f.lanes)
	w.Reserve(run.Count * n * maxLaneBits)
	for i := encodeFast(w, run, f.groups, 0); i < run.Count; i = encodeFast(w, run, f.groups, i+1) {
		run.model(i).encode(w, run.Rows[i].Lanes(n), run.Newer[i].Lanes(n), run.Older[i].Lanes(n), int64(run.Age), run.reach)
		run.Ends[i] = int32(w.Len())
	}
}

// DecodeRun is [Book.Decode] for a run. It pads the rows.
func (b *Book) DecodeRun(r *bitio.Reader, f *Format, run *Run) {
	run.prepare(b, f)
	n := len(f.lanes)
	for i := readFast(r, run, f.groups, 0); i < run.Count; i = readFast(r, run, f.groups, i+1) {
		*run.Rows[i].Next(f.groups - 1) = Group{}
		run.model(i).readResiduals(r, run.Rows[i].Lanes(n))
	}
	if reconstructFast(run, f.groups) {
		return
	}
	for i := range run.Count {
		run.model(i).reconstruct(run.Rows[i].Lanes(n), run.Newer[i].Lanes(n), run.Older[i].Lanes(n), int64(run.Age), run.reach)
	}
}

// EncodeRun is [Book.EncodeRun], and learns from the records.
func (t *Trainer) EncodeRun(w *bitio.Writer, b *Book, f *Format, run *Run) {
	b.EncodeRun(w, f, run)
	t.observe(f, run, run.context, (1<<run.Count-1)&^run.idle, run.reach)
	t.observe(f, run, run.context-moving+idle, run.idle, 0)
}

// observe learns from some of a run's records.
func (t *Trainer) observe(f *Format, run *Run, context int, records uint64, reach int64) {
	if records == 0 {
		return
	}
	s, n := t.samplesOf(f, context), len(f.lanes)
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
