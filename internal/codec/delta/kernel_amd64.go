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

// The kernels code a run a vector at a time. Those that read and write bits stop at a record that they are not
// made for, such as a very long one, and leave it to plain Go. They have the offsets of the fields of
// kernelArgs, vectorModel and prefixCode built in, so run go generate after a change to those.

var useKernels = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2

//go:noescape
func findIdleAVX2(args *kernelArgs)

//go:noescape
func predictAVX2(args *kernelArgs)

//go:noescape
func codeAVX2(args *kernelArgs)

//go:noescape
func writeAVX2(args *kernelArgs)

//go:noescape
func readAVX2(args *kernelArgs)

//go:noescape
func reconstructAVX2(args *kernelArgs)

//go:noescape
func reconstructVelocityAVX2(args *kernelArgs)

// kernelArgs is the arguments and results of every kernel.
type kernelArgs struct {
	rows, newer, older *[MaxRun]*Vector
	ends               *[MaxRun]int32
	models             [2]*vectorModel // the first vector of each of runCoder.models
	idleRecords        uint64
	next, count        int // the record to start at, and then the one stopped at; records in all
	vectors            int // in a row
	scratch            *runScratch
	scratchStride      int   // bytes from one record's scratch to the next's
	data               *byte // the reader's or writer's buffer
	position, limit    uint  // in data, in bits
	prefetch           [3]*Vector
	age, ratio         int32 // ratio is shifted by trendShift
}

// vectorModel is the part of a model for one vector, laid out for the kernels.
type vectorModel struct {
	linearGain, velocityGain     [VectorLanes]int32 // 0 under other rules
	velocityLane, shift          Vector             // velocityLane counts from velocityOffset
	isVelocity, isXor, isReplace Vector             // all ones in the lanes that have the rule
	velocityOffset               int                // bytes from the start of the row to eight lanes that hold all of the velocities
	hasVelocity                  int                // 1 if any lane has ruleVelocity
	maskCode                     *prefixCode
	encodeTable                  *[VectorLanes][numClasses]uint32       // prefixCode.encode, with 0 for class 0
	decodeTable                  *[VectorLanes][1 << maxCodeBits]uint32 // see decodeEntry
	lanes                        int                                    // padding aside
}

// kernelModel is a model as the kernels need it, built on first use.
type kernelModel struct {
	vectorsOnce, encodeOnce, decodeOnce sync.Once
	vectors                             []vectorModel // nil if the kernels cannot take the model
}

func (m *model) buildVectors() {
	vectors := make([]vectorModel, len(m.masks))
	for n := range vectors {
		v := &vectors[n]
		predictors := m.predictors[n*VectorLanes : min((n+1)*VectorLanes, len(m.predictors))]
		first := (len(vectors) - 1) * VectorLanes // of the eight lanes with the velocities, which must end within the row
		for _, p := range predictors {
			if p.rule == ruleVelocity {
				first = min(first, int(p.velocityLane))
				v.hasVelocity = 1
			}
		}
		v.velocityOffset, v.maskCode, v.lanes = 4*first, m.masks[n], len(predictors)
		for i, p := range predictors {
			v.shift[i] = uint32(p.shift & 31)
			switch p.rule {
			case ruleLinear:
				v.linearGain[i] = p.gain
			case ruleVelocity:
				lane := int(p.velocityLane) - first
				if lane >= VectorLanes || m.predictors[p.velocityLane].rule == ruleVelocity {
					return
				}
				v.velocityGain[i], v.velocityLane[i], v.isVelocity[i] = p.gain, uint32(lane), math.MaxUint32
			case ruleXor:
				v.isXor[i] = math.MaxUint32
			case ruleReplace:
				v.isReplace[i] = math.MaxUint32
			}
		}
	}
	m.vectors = vectors
}

func (m *model) buildEncodeTables() {
	m.vectorsOnce.Do(m.buildVectors)
	for v := range m.vectors {
		table := new([VectorLanes][numClasses]uint32)
		for i, c := range m.residuals[v*VectorLanes : min((v+1)*VectorLanes, len(m.residuals))] {
			copy(table[i][1:], c.encode[1:numClasses])
		}
		m.vectors[v].encodeTable = table
	}
}

func (m *model) buildDecodeTables() {
	m.vectorsOnce.Do(m.buildVectors)
	for v := range m.vectors {
		table := new([VectorLanes][1 << maxCodeBits]uint32)
		for i := range table {
			for window := range table[i] {
				table[i][window] = tooLong
				if lane := v*VectorLanes + i; lane < len(m.residuals) {
					table[i][window] = decodeEntry(m.residuals[lane].decode[window])
				}
			}
		}
		m.vectors[v].decodeTable = table
	}
}

// tooLong is a decode entry that takes more bits than the kernel has loaded, which makes it stop.
const tooLong = 64

// decodeEntry widens an entry of prefixCode.decode. From the lowest bit, the result has: the length of the code
// and the raw bits together (10 bits), that of the code alone (6), and the lowest residual of the class (16).
func decodeEntry(entry uint16) uint32 {
	if entry >= escape<<4 {
		return tooLong
	}
	length, class := uint32(entry&15), classRanges[uint8(entry>>4)]
	if lowest := uint64(class.top) << class.raw; lowest <= math.MaxUint16 {
		return length + uint32(class.raw) | length<<10 | uint32(lowest)<<16
	}
	return tooLong
}

// load sets the arguments for a run from a record on, and reports whether the kernels can take its models.
func (args *kernelArgs) load(run *runCoder, vectors, from int) bool {
	a, b := run.models[0].vectors, run.models[1].vectors
	if a == nil || b == nil {
		return false
	}
	args.rows, args.newer, args.older, args.ends = &run.Rows, &run.Newer, &run.Older, &run.Ends
	args.models, args.idleRecords = [2]*vectorModel{&a[0], &b[0]}, run.idleRecords
	args.next, args.count, args.vectors = from, run.Count, vectors
	args.age, args.ratio = int32(run.Age), int32(run.ratio)<<trendShift
	return true
}

func findIdleFast(run *Run, vectors int) (idle uint64) {
	if !useKernels || run.Count == 0 {
		return findIdle(run, vectors)
	}
	args := kernelArgs{newer: &run.Newer, older: &run.Older, count: run.Count, vectors: vectors}
	findIdleAVX2(&args)
	return args.idleRecords
}

// encodeFast writes records, from the given one on, into reserved room, and returns the first that it has not written.
// The first call for a run must start from 0.
func encodeFast(w *bitio.Writer, run *runCoder, vectors, from int) (next int) {
	if !useKernels || from >= run.Count {
		return from
	}
	for _, m := range run.models {
		m.encodeOnce.Do(m.buildEncodeTables)
	}
	var args kernelArgs
	if !args.load(run, vectors, from) {
		return from
	}
	args.scratch, args.scratchStride = &run.scratch, vectors*int(unsafe.Sizeof(run.scratch[0]))
	if from == 0 { // these two do the whole run
		predictAVX2(&args)
		codeAVX2(&args)
	}
	args.data, args.position = w.Expose()
	writeAVX2(&args)
	w.Truncate(int(args.position))
	return args.next
}

// readFast reads the residuals of records, from the given one on, and returns the first that it has not read.
func readFast(r *bitio.Reader, run *runCoder, vectors, from int) (next int) {
	if !useKernels || from >= run.Count {
		return from
	}
	for _, m := range run.models {
		m.decodeOnce.Do(m.buildDecodeTables)
	}
	var args kernelArgs
	if !args.load(run, vectors, from) {
		return from
	}
	args.data, args.position, args.limit = r.Expose()
	for i, rows := range run.Prefetch {
		args.prefetch[i] = cmp.Or(rows, run.Newer[0])
	}
	before := args.position
	readAVX2(&args)
	r.Skip(args.position - before)
	return args.next
}

// reconstructFast turns the residuals of all records into values, or of none, and reports which.
func reconstructFast(run *runCoder, vectors int) (done bool) {
	var args kernelArgs
	if !useKernels || run.Count == 0 || !args.load(run, vectors, 0) {
		return false
	}
	reconstructAVX2(&args)
	reconstructVelocityAVX2(&args)
	return true
}
