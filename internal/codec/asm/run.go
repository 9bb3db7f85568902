package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	vectorShift = 5
	vectorBytes = 1 << vectorShift
	maxRun      = 64 // delta.MaxRun
	maxBits     = 56 // bitio.MaxBits
)

// runKernel is a kernel of package delta that is being generated: the register with its kernelArgs.
type runKernel struct {
	args pointer
}

func beginRunKernel(name string) runKernel {
	build.TEXT(name, build.NOSPLIT, "func(args *byte)")
	k := runKernel{args: pointer{build.GP64(), "kernelArgs"}}
	build.Load(build.Param("args"), k.args.address)
	return k
}

func (k runKernel) run() pointer { return k.args.follow("run", "Run") }

// rowOf loads a record's pointer from one of a run's arrays of rows.
func rowOf(run pointer, array string, record reg.GPVirtual) reg.GPVirtual {
	return load(run.field(array).Idx(record, 8))
}

// modelVector is the registers for one vector of all the records that have one model.
type modelVector struct {
	model   pointer       // to its vectorModel
	offset  reg.GPVirtual // of the vector in a row
	records operand.Mem   // a bit for each record
}

// eachModelVector emits a loop over the vectors of each model that has records.
// What depends on the model alone can so stay in registers, outside the loop over the records.
func (k runKernel) eachModelVector(body func(modelVector)) {
	nextModel, unused, nextVector, which := newLabel("model"), newLabel("unused"), newLabel("vector"), zero()
	build.Label(string(nextModel))
	records := k.args.field("records").Idx(which, 8)
	build.CMPQ(records, operand.U8(0))
	build.JE(unused)
	v := modelVector{pointer{load(k.args.field("models").Idx(which, 8)), "vectorModel"}, zero(), records}
	build.Label(string(nextVector))
	body(v)
	k.nextVector(v.model, v.offset, nextVector)
	build.Label(string(unused))
	build.XORL(operand.U8(1), which.As32())
	build.JNE(nextModel)
}

// nextVector emits the end of a loop over the vectors of a row.
func (k runKernel) nextVector(model pointer, offset reg.GPVirtual, start operand.LabelRef) {
	build.ADDQ(operand.U32(sizes.Sizeof(structNamed("vectorModel"))), model.address)
	build.ADDQ(operand.U8(vectorBytes), offset)
	build.CMPQ(offset, k.args.field("rowBytes"))
	build.JB(start)
}

// eachRecord emits a loop over the records that have the model.
func (v modelVector) eachRecord(body func(record reg.GPVirtual)) {
	next, left, record := newLabel("record"), load(v.records), build.GP64()
	build.Label(string(next))
	build.TZCNTQ(left, record)
	body(record)
	build.BLSRQ(left, left)
	build.JNE(next)
}

// in returns the vector inside a row.
func (v modelVector) in(row reg.GPVirtual) operand.Mem { return indexed(row, v.offset, 1) }

// shiftedLeft returns r << n in a new register, and leaves the flags alone. The bits that are shifted out must be 0.
func shiftedLeft(r reg.GPVirtual, n int) reg.GPVirtual {
	out := build.GP64()
	build.RORXQ(operand.U8(64-n), r, out)
	return out
}
