package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	codeBits = 9 // delta.maxCodeBits
	// Where the fields of a decodeEntry start.
	entryLength, entryBase = 10, 16
)

// read emits the kernel for model.readResiduals.
func read() {
	k := beginRunKernel("readAVX2")
	position, zero, rows := load(k.args.field("position")), zeros(), k.rows("rows")
	width := build.GP64()
	build.MOVL(operand.U32(codeBits), width.As32())
	k.eachRecord(func() {
		ahead := build.GP64()
		build.IMUL3Q(operand.U8(vectorBytes), k.record, ahead)
		for i := range 3 {
			build.PREFETCHT0(indexed(load(k.args.field("prefetch").Offset(8*i)), ahead, 1))
		}
		k.eachVector(func(model pointer, offset reg.GPVirtual) {
			build.CMPQ(position, k.args.field("limit"))
			build.JA(operand.LabelRef("stop"))
			bits, used, mask := load(position), build.GP64(), build.GP64()
			build.SHRQ(operand.U8(3), bits)
			build.MOVQ(indexed(load(k.args.field("data")), bits, 1), bits)
			build.MOVL(position.As32(), used.As32())
			build.ANDL(operand.U8(7), used.As32())
			build.SHRXQ(used, bits, bits)

			build.BZHIL(width.As32(), bits.As32(), mask.As32())
			build.MOVWLZX(maskCode(model).field("decode").Idx(mask, 2), mask.As32())
			build.MOVL(mask.As32(), used.As32())
			build.ANDL(operand.U8(15), used.As32())
			build.SHRXQ(used, bits, bits)
			build.SHRL(operand.U8(4), mask.As32())
			build.CMPL(mask.As32(), operand.U32(255))
			build.JBE(operand.LabelRef("coded"))
			size := load(model.field("lanes")) // an escaped mask follows raw
			build.BZHIL(size.As32(), bits.As32(), mask.As32())
			build.SHRXQ(size, bits, bits)
			build.ADDL(size.As32(), used.As32())
			build.Label("coded")

			row := rows()
			build.ADDQ(offset, row)
			build.VMOVDQU(zero, at(row, 0))
			build.TESTL(mask.As32(), mask.As32())
			build.JE(operand.LabelRef("done"))
			build.Label("lane")
			readLane(model, bits, used, mask, row, width)
			build.BLSRL(mask.As32(), mask.As32())
			build.JNE(operand.LabelRef("lane"))
			build.Label("done")

			build.ANDL(operand.U32(1<<entryLength-1), used.As32())
			build.CMPL(used.As32(), operand.U8(maxBits))
			build.JA(operand.LabelRef("stop"))
			build.ADDQ(used, position)
		})
		build.MOVQ(position, k.args.field("position"))
	})
}

// readLane reads the residual of the mask's lowest lane.
func readLane(model pointer, bits, used, mask, row, width reg.GPVirtual) {
	lane, entry, value, field := build.GP64(), build.GP64(), build.GP64(), build.GP64()
	build.TZCNTL(mask.As32(), lane.As32())
	build.RORXL(operand.U8(32-codeBits-2), lane.As32(), field.As32())
	build.ADDQ(model.field("decodeTable"), field)
	build.BZHIL(width.As32(), bits.As32(), entry.As32())
	build.MOVL(indexed(field, entry, 4), entry.As32())

	build.BZHIQ(entry, bits, value)
	build.SHRXQ(entry, bits, bits)
	build.ADDL(entry.As32(), used.As32())
	build.RORXL(operand.U8(entryLength), entry.As32(), field.As32())
	build.SHRXQ(field, value, value)
	build.SHRL(operand.U8(entryBase), entry.As32())
	build.ADDL(entry.As32(), value.As32())
	build.MOVL(value.As32(), indexed(row, lane, 4))
}

// reconstruct emits the kernels for the two loops of model.reconstruct.
func reconstruct() {
	k := beginRunKernel("reconstructAVX2")
	ratio, zero := op(build.VPBROADCASTD, k.args.field("ratio")), zeros()
	rows, newers, olders := k.rows("rows"), k.rows("newer"), k.rows("older")
	k.eachVectorOfRun(func(v rowVector) {
		rowAt, newerAt, olderAt, model, offset := rows(), newers(), olders(), v.model, v.offset
		residuals, newer := loadVector(indexed(rowAt, offset, 1)), loadVector(indexed(newerAt, offset, 1))
		trend := applyGain(wrap(sub(newer, indexed(olderAt, offset, 1)), model), op(build.VPMULLD, ratio, model.field("linearGain")))
		row := blend(loadVector(model.field("isXor")), xor(residuals, newer), valueOf(residuals, add(newer, trend), zero))
		row = wrap(blend(loadVector(model.field("isReplace")), swapWithZero(residuals, newer, zero), row), model)
		build.VMOVDQU(blend(loadVector(model.field("isVelocity")), residuals, row), indexed(rowAt, offset, 1))
	})

	k = beginRunKernel("reconstructVelocityAVX2")
	age, zero := op(build.VPBROADCASTD, k.args.field("age")), zeros()
	rows, newers = k.rows("rows"), k.rows("newer")
	k.eachVectorOfRun(func(v rowVector) {
		rowAt, newerAt, model, offset := rows(), newers(), v.model, v.offset
		build.CMPQ(model.field("hasVelocity"), operand.U8(0))
		build.JE(operand.LabelRef("skip"))
		displacement := applyGain(velocitySums(rowAt, newerAt, model), op(build.VPMULLD, age, model.field("velocityGain")))
		residuals := loadVector(indexed(rowAt, offset, 1))
		row := wrap(valueOf(residuals, add(displacement, indexed(newerAt, offset, 1)), zero), model)
		build.VMOVDQU(blend(loadVector(model.field("isVelocity")), row, residuals), indexed(rowAt, offset, 1))
		build.Label("skip")
	})
}

// valueOf is predictor.valueOf, without the wrapping.
func valueOf(residuals, guess, zero reg.VecVirtual) reg.VecVirtual {
	return add(guess, xor(op(build.VPSRLD, residuals, operand.U8(1)), sub(zero, and(residuals, one()))))
}
