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
	jobPieceStride
	jobData
	jobAt
	jobLimit
	jobSoon
	_
	_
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
	groupSize   = window + 40
	vectorBytes = window + 48
)

const (
	groupBytes = 32
	pieceBytes = 2 * groupBytes
	classes    = 72
	maskDecode = 256 * 4 // the offset of code.decode
	windowBits = 56
)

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

// rows returns a function for the present record's entry in one of the job's arrays of rows.
func (w walk) rows(array int) func() reg.GPVirtual {
	first := load(at(w.job, array))
	return func() reg.GPVirtual { return load(indexed(first, w.record, 8)) }
}

// cell is one group of one record.
type cell struct {
	vectors reg.GPVirtual
	offset  reg.GPVirtual // of the group in a row
	piece   reg.GPVirtual
}

// cells runs body for each group of each record, a group at a time, which keeps the inner loop short.
// It starts anew for each kernel, whatever the job's next record.
func (w walk) cells(body func(cell)) {
	c, shift, done := cell{offset: build.GP64()}, build.GP64(), build.GP64()
	build.XORL(c.offset.As32(), c.offset.As32())
	build.XORL(shift.As32(), shift.As32())
	build.Label("group")
	c.piece = load(at(w.job, jobPieces))
	build.LEAQ(indexed(c.piece, c.offset, pieceBytes/groupBytes), c.piece)
	build.XORL(w.record.As32(), w.record.As32())
	build.Label("record")
	c.vectors = w.vectors()
	build.ADDQ(shift, c.vectors)
	body(c)
	build.ADDQ(at(w.job, jobPieceStride), c.piece)
	build.INCQ(w.record)
	build.CMPQ(w.record, at(w.job, jobCount))
	build.JB(operand.LabelRef("record"))
	build.ADDQ(operand.U32(vectorBytes), shift)
	build.ADDQ(operand.U8(groupBytes), c.offset)
	build.RORXQ(operand.U8(5), c.offset, done)
	build.CMPQ(done, at(w.job, jobGroups))
	build.JB(operand.LabelRef("group"))
	build.VZEROUPPER()
	build.RET()
}

// vectors returns the first group of the present record's model.
func (w walk) vectors() reg.GPVirtual {
	vectors := build.GP64()
	build.SHRXQ(w.record, at(w.job, jobIdle), vectors)
	build.ANDL(operand.U8(1), vectors.As32())
	build.MOVQ(indexed(w.job, vectors, 8).Offset(jobModels), vectors)
	return vectors
}

// groups runs body for each group of the present record, with its vectors and its offset in a row.
func (w walk) groups(label string, body func(vectors, offset reg.GPVirtual)) {
	vectors, offset := w.vectors(), build.GP64()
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
