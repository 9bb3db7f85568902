package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	vectorBytes  = 32
	scratchBytes = 2 * vectorBytes
	numClasses   = 72 // delta.numClasses
	maxBits      = 56 // bitio.MaxBits
)

// runKernel is a kernel of package delta that is being generated: the registers with its kernelArgs and the current record.
type runKernel struct {
	args   pointer
	record reg.GPVirtual
}

func beginRunKernel(name string) runKernel {
	build.TEXT(name, build.NOSPLIT, "func(args *byte)")
	k := runKernel{args: pointer{build.GP64(), "kernelArgs"}}
	build.Load(build.Param("args"), k.args.address)
	k.record = load(k.args.field("next"))
	return k
}

// rows returns a function that loads the current record's pointer from one of the arrays of rows.
func (k runKernel) rows(array string) func() reg.GPVirtual {
	first := load(k.args.field(array))
	return func() reg.GPVirtual { return load(indexed(first, k.record, 8)) }
}

// rowVector is the registers that locate one vector of one record.
type rowVector struct {
	model   pointer       // to its vectorModel
	offset  reg.GPVirtual // of the vector in a row
	scratch reg.GPVirtual
}

// eachVectorOfRun emits the rest of a kernel, which runs body for the first vector of every record, then for the second,
// and so on. That keeps the inner loop short. It always starts at record 0.
func (k runKernel) eachVectorOfRun(body func(rowVector)) {
	v, modelOffset := rowVector{offset: build.GP64()}, build.GP64()
	build.XORL(v.offset.As32(), v.offset.As32())
	build.XORL(modelOffset.As32(), modelOffset.As32())
	build.Label("vector")
	v.scratch = load(k.args.field("scratch"))
	build.LEAQ(indexed(v.scratch, v.offset, scratchBytes/vectorBytes), v.scratch)
	build.XORL(k.record.As32(), k.record.As32())
	build.Label("record")
	v.model = k.model()
	build.ADDQ(modelOffset, v.model.address)
	body(v)
	build.ADDQ(k.args.field("scratchStride"), v.scratch)
	build.INCQ(k.record)
	build.CMPQ(k.record, k.args.field("count"))
	build.JB(operand.LabelRef("record"))
	k.nextVector(modelOffset, v.offset)
	build.VZEROUPPER()
	build.RET()
}

// model loads the address of the first vectorModel for the current record.
func (k runKernel) model() pointer {
	model := build.GP64()
	build.SHRXQ(k.record, k.args.field("idleRecords"), model)
	build.ANDL(operand.U8(1), model.As32())
	build.MOVQ(k.args.field("models").Idx(model, 8), model)
	return pointer{model, "vectorModel"}
}

// eachVector emits a loop over the vectors of the current record. body is given the vectorModel and the offset in a row.
func (k runKernel) eachVector(body func(model pointer, offset reg.GPVirtual)) {
	model, offset := k.model(), build.GP64()
	build.XORL(offset.As32(), offset.As32())
	build.Label("vector")
	body(model, offset)
	k.nextVector(model.address, offset)
}

// nextVector emits the end of the loop that starts at the label "vector".
func (k runKernel) nextVector(model, offset reg.GPVirtual) {
	build.ADDQ(operand.U32(sizes.Sizeof(structNamed("vectorModel"))), model)
	build.ADDQ(operand.U8(vectorBytes), offset)
	done := build.GP64()
	build.RORXQ(operand.U8(5), offset, done)
	build.CMPQ(done, k.args.field("vectors"))
	build.JB(operand.LabelRef("vector"))
}

// eachRecord emits the rest of a kernel, which runs body for each record. body may jump to "stop" to leave the rest undone.
func (k runKernel) eachRecord(body func()) {
	build.Label("record")
	body()
	build.INCQ(k.record)
	build.CMPQ(k.record, k.args.field("count"))
	build.JB(operand.LabelRef("record"))
	build.Label("stop")
	build.MOVQ(k.record, k.args.field("next"))
	build.VZEROUPPER()
	build.RET()
}

func maskCode(model pointer) pointer { return pointer{load(model.field("maskCode")), "prefixCode"} }
