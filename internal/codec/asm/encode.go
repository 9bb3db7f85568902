package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func one() operand.Mem     { return constant("one", 1) }
func lowByte() operand.Mem { return constant("lowByte", 0xff) }

// findIdle emits the kernel for delta.findIdle.
func findIdle() {
	k := beginRunKernel("findIdleAVX2")
	newer, older, idle, offset := k.rows("newer"), k.rows("older"), build.GP64(), build.GP64()
	build.MOVQ(k.args.field("count"), k.record)
	build.XORL(idle.As32(), idle.As32())
	build.Label("record")
	build.DECQ(k.record)
	a, b, difference := newer(), older(), zeros()
	build.IMUL3Q(operand.U8(vectorBytes), k.args.field("vectors"), offset)
	build.Label("vector")
	build.VPOR(xor(loadVector(indexed(a, offset, 1).Offset(-vectorBytes)), indexed(b, offset, 1).Offset(-vectorBytes)), difference, difference)
	build.SUBQ(operand.U8(vectorBytes), offset)
	build.JNE(operand.LabelRef("vector"))
	build.VPTEST(difference, difference)
	build.SETEQ(offset.As8())
	build.LEAQ(indexed(offset, idle, 2), idle)
	build.TESTQ(k.record, k.record)
	build.JNE(operand.LabelRef("record"))
	build.MOVQ(idle, k.args.field("idleRecords"))
	build.VZEROUPPER()
	build.RET()
}

// encode emits model.encode as three kernels, each one loop over the run. The processor overlaps
// the iterations of a short loop, whereas one long chain of dependent instructions would leave it idle.
func encode() {
	k := beginRunKernel("predictAVX2")
	age, ratio, zero := op(build.VPBROADCASTD, k.args.field("age")), op(build.VPBROADCASTD, k.args.field("ratio")), zeros()
	row, newer, older := k.rows("rows"), k.rows("newer"), k.rows("older")
	k.eachVectorOfRun(func(v rowVector) {
		build.VMOVDQU(predict(v, row(), newer(), older(), age, ratio, zero), at(v.scratch, 0))
	})

	k = beginRunKernel("codeAVX2")
	zero = zeros()
	k.eachVectorOfRun(func(v rowVector) {
		model, scratch := v.model, v.scratch
		residuals, mask := loadVector(at(scratch, 0)), build.GP64()
		build.VMOVMSKPS(equals(residuals, zero), mask.As32())
		build.XORL(operand.U32(0xff), mask.As32())
		build.MOVL(maskCode(model).field("encode").Idx(mask, 4), mask.As32())
		build.MOVL(mask.As32(), at(scratch, vectorBytes))
		largest := constant("largest", 1<<18-1) // of the residuals whose code and raw bits are sure to fit a lane
		bits, lengths := codes(op(build.VPMINUD, residuals, largest), model)
		// A residual that is too large takes 255 bits, which the next kernel will not write.
		build.VMOVDQU(join(bits, or(lengths, andNot(loadVector(lowByte()), op(build.VPCMPEQD, andNot(residuals, loadVector(largest)), zero)))), at(scratch, 0))
	})

	k = beginRunKernel("writeAVX2")
	out := writer{data: load(k.args.field("data")), length: load(k.args.field("position"))}
	out.tail = load(out.length)
	build.SHRQ(operand.U8(3), out.tail)
	build.MOVBQZX(indexed(out.data, out.tail, 1), out.tail)
	scratch, ends := load(k.args.field("scratchStride")), load(k.args.field("ends"))
	build.IMULQ(k.record, scratch)
	build.ADDQ(k.args.field("scratch"), scratch)
	k.eachRecord(func() {
		left := load(k.args.field("vectors"))
		build.Label("vector")
		out.putVector(scratch)
		build.ADDQ(operand.U8(scratchBytes), scratch)
		build.DECQ(left)
		build.JNE(operand.LabelRef("vector"))
		build.MOVQ(out.length, k.args.field("position"))
		build.MOVL(out.length.As32(), indexed(ends, k.record, 4))
	})
}

// predict is predictor.laneResidual.
func predict(v rowVector, rowAt, newerAt, olderAt reg.GPVirtual, age, ratio, zero reg.VecVirtual) reg.VecVirtual {
	model, offset := v.model, v.offset
	row, newer := loadVector(indexed(rowAt, offset, 1)), loadVector(indexed(newerAt, offset, 1))
	trend := wrap(sub(newer, indexed(olderAt, offset, 1)), model)
	source := blend(loadVector(model.field("isVelocity")), velocitySums(rowAt, newerAt, model), trend)
	gain := add(op(build.VPMULLD, ratio, model.field("linearGain")), op(build.VPMULLD, age, model.field("velocityGain")))
	guessError := wrap(sub(sub(row, newer), applyGain(source, gain)), model)
	residuals := xor(add(guessError, guessError), op(build.VPSRAD, guessError, operand.U8(31)))
	residuals = blend(loadVector(model.field("isXor")), xor(row, newer), residuals)
	return blend(loadVector(model.field("isReplace")), swapWithZero(row, newer, zero), residuals)
}

// codes returns each residual's code followed by its raw bits, and how many bits that is.
func codes(residuals reg.VecVirtual, model pointer) (bits, lengths reg.VecVirtual) {
	float, large := build.YMM(), op(build.VPCMPGTD, residuals, constant("fifteen", 15))
	build.VCVTDQ2PS(residuals, float)
	// The exponent and first bit of a large residual as a float, less a bias, are its class.
	class := blend(large, sub(op(build.VPSRLD, float, operand.U8(22)), constant("classBias", 246)), residuals)
	raw := and(large, sub(op(build.VPSRLD, float, operand.U8(23)), constant("rawBias", 128)))

	entries, all := zeros(), zeros()
	build.VPCMPEQD(all, all, all)
	index := add(class, constant("laneTables", 0, numClasses, 2*numClasses, 3*numClasses, 4*numClasses, 5*numClasses, 6*numClasses, 7*numClasses))
	build.VPGATHERDD(all, operand.Mem{Base: load(model.field("encodeTable")), Index: index, Scale: 4}, entries)
	// A gather must not share a register between its index and its result; this keeps both alive.
	build.VPOR(index, all, all)

	length := and(entries, lowByte())
	low := and(residuals, sub(op(build.VPSLLVD, loadVector(one()), raw), one()))
	return or(op(build.VPSRLD, entries, operand.U8(8)), op(build.VPSLLVD, low, length)), add(length, raw)
}

// join joins the lanes' bits in pairs and then in fours. The result is 64 bits and their length, twice.
func join(bits, lengths reg.VecVirtual) reg.VecVirtual {
	high := func(v reg.VecVirtual) reg.VecVirtual { return op(build.VPSRLQ, v, operand.U8(32)) }
	lowHalf := constant("lowHalf", 0xffffffff, 0)
	first := and(lengths, lowHalf)
	bits, lengths = or(and(bits, lowHalf), op(build.VPSLLVQ, high(bits), first)), op(build.VPADDQ, first, high(lengths))
	next := func(v reg.VecVirtual) reg.VecVirtual { return op(fixed(build.VPSRLDQ), v, operand.U8(8)) }
	return op(build.VPUNPCKLQDQ, or(bits, op(build.VPSLLVQ, next(bits), lengths)), op(build.VPADDQ, lengths, next(lengths)))
}

// writer is a bitio.Writer in registers.
type writer struct {
	data, length, tail reg.GPVirtual
}

// putVector writes the mask's code with the first four lanes, and then the others.
func (out writer) putVector(scratch reg.GPVirtual) {
	mask, word, n := build.GP64(), build.GP64(), build.GP64()
	build.MOVL(at(scratch, vectorBytes), mask.As32())
	build.SHLXQ(mask, at(scratch, 0), word)
	build.MOVBLZX(mask.As8(), n.As32())
	build.ADDQ(at(scratch, 8), n)
	build.SHRL(operand.U8(8), mask.As32())
	build.ORQ(mask, word)
	out.put(word, n)
	out.put(load(at(scratch, 16)), load(at(scratch, 24)))
}

// put is bitio.Writer.Put. It gives up on the record if there are too many bits.
func (out writer) put(word, n reg.GPVirtual) {
	build.CMPQ(n, operand.U8(maxBits))
	build.JA(operand.LabelRef("stop"))
	used := load(out.length)
	build.ANDL(operand.U8(7), used.As32())
	build.SHLXQ(used, word, word)
	build.ORQ(out.tail, word)
	to := load(out.length)
	build.SHRQ(operand.U8(3), to)
	build.MOVQ(word, indexed(out.data, to, 1))
	build.ADDQ(n, out.length)
	build.ADDL(n.As32(), used.As32())
	build.ANDL(operand.U8(56), used.As32())
	build.SHRXQ(used, word, out.tail)
}
