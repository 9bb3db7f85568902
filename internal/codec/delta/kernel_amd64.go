//go:build !purego

package delta

import (
	"cmp"
	"math"
	"sync"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/oyako-net/oyako/internal/codec/bitio"
)

//go:generate go run -C ../asm . -out ../delta/avx2_amd64.s

// The kernels code a group of lanes in one AVX2 register. Each goes through a run until
// it meets a record that it is not made for, such as a very long one, and leaves that to plain Go.
// The layouts of job, vectors and the tables are known to the generator in asm.

var useKernels = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2

//go:noescape
func findIdleAVX2(j *job)

//go:noescape
func predictAVX2(j *job)

//go:noescape
func codeAVX2(j *job)

//go:noescape
func writeAVX2(j *job)

//go:noescape
func readAVX2(j *job)

//go:noescape
func reconstructAVX2(j *job)

//go:noescape
func driveAVX2(j *job)

type job struct {
	rows, newer, older *[MaxRun]*Vector
	ends               *[MaxRun]int32
	models             [2]*vectors // each the first of its groups
	idle               uint64
	next, count        int // records
	groups             int
	pieces             *Scratch // for each group of each record: its residuals, and later their bits and the code of their mask
	pieceStride        int      // bytes from one record's to the next
	data               *byte
	at, limit          uint // bits
	soon               [3]*Vector
	age, reach         int32
}

// vectors is one group of a model.
type vectors struct {
	linear, driven [VectorLanes]int32 // gains
	driver, shift  Vector             // a driver is a lane of the window
	isDriven       Vector             // all ones or all zeros, like the next two
	isToggled      Vector
	isReplaced     Vector
	window         int // bytes from the start of the row to eight lanes that hold all drivers
	hasDriven      int
	masks          *code
	writing        *[VectorLanes][classes]uint32          // code.encode, with 0 for class 0
	reading        *[VectorLanes][1 << maxCodeBits]uint32 // see readingEntry
	size           int                                    // lanes
}

// kernels is a model as the kernels need it, made on first use. It is empty if they cannot take the model.
type kernels struct {
	shared, writing, reading sync.Once
	groups                   []vectors
}

func (m *model) vectorize() {
	lanes := len(m.predictors)
	groups := make([]vectors, len(m.masks))
	for g := range groups {
		v, predictors := &groups[g], m.predictors[g*VectorLanes:min((g+1)*VectorLanes, lanes)]
		window := (len(groups) - 1) * VectorLanes
		for _, p := range predictors {
			if p.rule == driven {
				window, v.hasDriven = min(window, int(p.driver)), 1
			}
		}
		v.window, v.masks, v.size = 4*window, m.masks[g], len(predictors)
		for i, p := range predictors {
			switch v.shift[i] = uint32(p.shift & 31); p.rule {
			case linear:
				v.linear[i] = p.gain
			case driven:
				if int(p.driver)-window >= VectorLanes || m.predictors[p.driver].rule == driven {
					return
				}
				v.driven[i], v.driver[i], v.isDriven[i] = p.gain, uint32(int(p.driver)-window), math.MaxUint32
			case toggled:
				v.isToggled[i] = math.MaxUint32
			case replaced:
				v.isReplaced[i] = math.MaxUint32
			}
		}
	}
	m.groups = groups
}

func (m *model) tabulateWriting() {
	m.shared.Do(m.vectorize)
	for g := range m.groups {
		table := new([VectorLanes][classes]uint32)
		for i, c := range m.residuals[g*VectorLanes : min((g+1)*VectorLanes, len(m.residuals))] {
			copy(table[i][1:], c.encode[1:classes])
		}
		m.groups[g].writing = table
	}
}

func (m *model) tabulateReading() {
	m.shared.Do(m.vectorize)
	for g := range m.groups {
		table := new([VectorLanes][1 << maxCodeBits]uint32)
		for i := range table {
			for window := range table[i] {
				if table[i][window] = tooLong; g*VectorLanes+i < len(m.residuals) {
					table[i][window] = readingEntry(m.residuals[g*VectorLanes+i].decode[window])
				}
			}
		}
		m.groups[g].reading = table
	}
}

// tooLong is an entry that takes more bits than the kernel has.
const tooLong = 64

// readingEntry returns, from the lowest bit: the bits of a residual in all (10), those of its code (6), and the least of its class (16).
func readingEntry(entry uint16) uint32 {
	if entry >= escape<<4 {
		return tooLong
	}
	length, e := uint32(entry&15), extents[uint8(entry>>4)]
	if least := uint64(e.top) << e.raw; least <= math.MaxUint16 {
		return length + uint32(e.raw) | length<<10 | uint32(least)<<16
	}
	return tooLong
}

// load reports whether the kernels can take a run.
func (j *job) load(run *batch, groups, from int) bool {
	a, b := run.models[0].groups, run.models[1].groups
	if a == nil || b == nil {
		return false
	}
	j.rows, j.newer, j.older, j.ends, j.models = &run.Rows, &run.Newer, &run.Older, &run.Ends, [2]*vectors{&a[0], &b[0]}
	j.idle, j.next, j.count, j.groups, j.age, j.reach = run.idle, from, run.Count, groups, int32(run.Age), int32(run.reach)<<trendShift
	return true
}

func findIdleFast(run *Run, groups int) (idle uint64) {
	if !useKernels || run.Count == 0 {
		return findIdle(run, groups)
	}
	j := job{newer: &run.Newer, older: &run.Older, count: run.Count, groups: groups}
	findIdleAVX2(&j)
	return j.idle
}

// encodeFast encodes records from the given one on, which is 0 at first, into reserved room, and returns the first that it has not.
func encodeFast(w *bitio.Writer, run *batch, groups, from int) (next int) {
	if !useKernels || from >= run.Count {
		return from
	}
	for _, m := range run.models {
		m.writing.Do(m.tabulateWriting)
	}
	var j job
	if !j.load(run, groups, from) {
		return from
	}
	if j.pieces, j.pieceStride = &run.Scratch, groups*int(unsafe.Sizeof(run.Scratch[0])); from == 0 {
		predictAVX2(&j)
		codeAVX2(&j)
	}
	j.data, j.at = w.Expose()
	writeAVX2(&j)
	w.Truncate(int(j.at))
	return j.next
}

// readFast reads the residuals of records from the given one on, and returns the first that it has not.
func readFast(r *bitio.Reader, run *batch, groups, from int) (next int) {
	if !useKernels || from >= run.Count {
		return from
	}
	for _, m := range run.models {
		m.reading.Do(m.tabulateReading)
	}
	var j job
	if !j.load(run, groups, from) {
		return from
	}
	j.data, j.at, j.limit = r.Expose()
	for i, rows := range run.Prefetch {
		j.soon[i] = cmp.Or(rows, run.Newer[0])
	}
	before := j.at
	readAVX2(&j)
	r.Skip(j.at - before)
	return j.next
}

func reconstructFast(run *batch, groups int) (done bool) {
	var j job
	if done = useKernels && run.Count > 0 && j.load(run, groups, 0); done {
		reconstructAVX2(&j)
		driveAVX2(&j)
	}
	return done
}
