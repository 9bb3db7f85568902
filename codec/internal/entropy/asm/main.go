// Asm generates package entropy's AVX2 kernels. It is a module of its own, so that users need no avo.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Offsets in a job.
const (
	jobRows = 8 * iota
	jobNewer
	jobOlder
	jobEnds
	jobModels
	_
	jobIdle
	jobNext
	jobCount
	jobGroups
	jobPieces
	jobData
	jobAt
	jobLimit
	jobAge
	jobReach = jobAge + 4
)

// Offsets in vectors.
const (
	linearGain = groupBytes * iota
	drivenGain
	driver
	shift
	isDriven
	isToggled
	isReplaced
	window
	hasDriven   = window + 8
	masks       = window + 16
	writing     = window + 24
	reading     = window + 32
	vectorBytes = window + 40
)

const (
	groupBytes = 32
	pieceBytes = 2 * groupBytes
	classes    = 72
	maskDecode = 256 * 4 // the offset of code.decode
	windowBits = 56
)

func main() {
	build.ConstraintExpr("!purego")
	encode()
	read()
	reconstruct()
	build.Generate()
}

func at(base reg.Register, offset int) operand.Mem { return operand.Mem{Base: base, Disp: offset} }

func indexed(base, index reg.Register, scale uint8) operand.Mem {
	return operand.Mem{Base: base, Index: index, Scale: scale}
}

func load(from operand.Mem) reg.GPVirtual {
	r := build.GP64()
	build.MOVQ(from, r)
	return r
}

// constant defines eight 32-bit values, or one value eight times.
func constant(name string, values ...uint32) operand.Mem {
	m := build.GLOBL(name, build.RODATA|build.NOPTR)
	for i := range 8 {
		build.DATA(4*i, operand.U32(values[i%len(values)]))
	}
	return m
}

// walk is a kernel's loop over the records of a job, and over each record's groups.
type walk struct {
	job, record reg.GPVirtual
}

func begin(name string) walk {
	build.TEXT(name, build.NOSPLIT, "func(j *byte)")
	w := walk{job: build.GP64()}
	build.Load(build.Param("j"), w.job)
	w.record = load(at(w.job, jobNext))
	return w
}

// row returns the present record's entry in one of the job's arrays of rows.
func (w walk) row(array int) reg.GPVirtual {
	r := load(at(w.job, array))
	build.MOVQ(indexed(r, w.record, 8), r)
	return r
}

// groups runs body for each group of the present record, with its vectors and its offset in a row.
func (w walk) groups(label string, body func(vectors, offset reg.GPVirtual)) {
	vectors, offset := build.GP64(), build.GP64()
	build.SHRXQ(w.record, at(w.job, jobIdle), vectors)
	build.ANDL(operand.U8(1), vectors.As32())
	build.MOVQ(indexed(w.job, vectors, 8).Offset(jobModels), vectors)
	build.XORL(offset.As32(), offset.As32())
	build.Label(label)
	body(vectors, offset)
	build.ADDQ(operand.U32(vectorBytes), vectors)
	build.ADDQ(operand.U8(groupBytes), offset)
	done := build.GP64()
	build.RORXQ(operand.U8(5), offset, done)
	build.CMPQ(done, at(w.job, jobGroups))
	build.JB(operand.LabelRef(label))
}

// records runs body for each record, which may jump to "stop" to leave the rest undone.
func (w walk) records(body func()) {
	build.Label("record")
	body()
	build.INCQ(w.record)
	build.CMPQ(w.record, at(w.job, jobCount))
	build.JB(operand.LabelRef("record"))
	build.Label("stop")
	build.MOVQ(w.record, at(w.job, jobNext))
	build.VZEROUPPER()
	build.RET()
}
