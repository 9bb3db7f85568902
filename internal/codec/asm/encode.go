package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func largest() operand.Mem   { return constant("largest", 1<<18-1) } // of the residuals whose code and raw bits are sure to fit a lane
func fifteen() operand.Mem   { return constant("fifteen", 15) }
func classBias() operand.Mem { return constant("classBias", 246) } // a float's exponent and first bit, less this, is its class
func rawBias() operand.Mem   { return constant("rawBias", 128) }
func lowByte() operand.Mem   { return constant("lowByte", 0xff) }
func one() operand.Mem       { return constant("one", 1) }
func lowHalf() operand.Mem   { return constant("lowHalf", 0xffffffff, 0) }
func laneTables() operand.Mem {
	return constant("laneTables", 0, classes, 2*classes, 3*classes, 4*classes, 5*classes, 6*classes, 7*classes)
}

// findIdle is findIdle of package entropy.
func findIdle() {
	w := begin("findIdleAVX2")
	newer, older, idle, offset := w.rows(jobNewer), w.rows(jobOlder), build.GP64(), build.GP64()
	build.MOVQ(at(w.job, jobCount), w.record)
	build.XORL(idle.As32(), idle.As32())
	build.Label("record")
	build.DECQ(w.record)
	a, b, difference := newer(), older(), zeros()
	build.IMUL3Q(operand.U8(groupBytes), at(w.job, jobGroups), offset)
	build.Label("group")
	build.VPOR(xor(fetch(indexed(a, offset, 1).Offset(-groupBytes)), indexed(b, offset, 1).Offset(-groupBytes)), difference, difference)
	build.SUBQ(operand.U8(groupBytes), offset)
	build.JNE(operand.LabelRef("group"))
	build.VPTEST(difference, difference)
	build.SETEQ(offset.As8())
	build.LEAQ(indexed(offset, idle, 2), idle)
	build.TESTQ(w.record, w.record)
	build.JNE(operand.LabelRef("record"))
	build.MOVQ(idle, at(w.job, jobIdle))
	build.VZEROUPPER()
	build.RET()
}

// encode is model.encode, in three passes over the run. One long chain of dependent
// instructions would leave the processor idle; it overlaps the turns of a short one.
func encode() {
	w := begin("predictAVX2")
	age, reach, zero := broadcast(at(w.job, jobAge)), broadcast(at(w.job, jobReach)), zeros()
	row, newer, older := w.rows(jobRows), w.rows(jobNewer), w.rows(jobOlder)
	w.cells(func(c cell) {
		build.VMOVDQU(predict(c, row(), newer(), older(), age, reach, zero), at(c.piece, 0))
	})

	w = begin("codeAVX2")
	zero = zeros()
	w.cells(func(c cell) {
		vectors, piece := c.vectors, c.piece
		residuals, mask := fetch(at(piece, 0)), build.GP64()
		build.VMOVMSKPS(equals(residuals, zero), mask.As32())
		build.XORL(operand.U32(0xff), mask.As32())
		build.MOVL(indexed(load(at(vectors, masks)), mask, 4), mask.As32())
		build.MOVL(mask.As32(), at(piece, groupBytes))
		bits, lengths := codes(op(build.VPMINUD, residuals, largest()), vectors)
		// A residual that is too large takes 255 bits, which the next pass will not write.
		build.VMOVDQU(join(bits, or(lengths, andNot(fetch(lowByte()), op(build.VPCMPEQD, andNot(residuals, fetch(largest())), zero)))), at(piece, 0))
	})

	w = begin("writeAVX2")
	out := writer{data: load(at(w.job, jobData)), length: load(at(w.job, jobAt)), tail: build.GP64()}
	build.MOVQ(out.length, out.tail)
	build.SHRQ(operand.U8(3), out.tail)
	build.MOVBQZX(indexed(out.data, out.tail, 1), out.tail)
	piece, ends := load(at(w.job, jobPieceStride)), load(at(w.job, jobEnds))
	build.IMULQ(w.record, piece)
	build.ADDQ(at(w.job, jobPieces), piece)
	w.records(func() {
		left := load(at(w.job, jobGroups))
		build.Label("group")
		out.piece(piece)
		build.ADDQ(operand.U8(pieceBytes), piece)
		build.DECQ(left)
		build.JNE(operand.LabelRef("group"))
		build.MOVQ(out.length, at(w.job, jobAt))
		build.MOVL(out.length.As32(), indexed(ends, w.record, 4))
	})
}

// predict is predictor.residual.
func predict(c cell, rowAt, newerAt, olderAt reg.GPVirtual, age, reach, zero reg.VecVirtual) reg.VecVirtual {
	vectors, offset := c.vectors, c.offset
	row, newer := fetch(indexed(rowAt, offset, 1)), fetch(indexed(newerAt, offset, 1))
	trend := wrap(sub(newer, indexed(olderAt, offset, 1)), vectors)
	source := pick(fetch(at(vectors, isDriven)), drivers(rowAt, newerAt, vectors), trend)
	gain := add(op(build.VPMULLD, reach, at(vectors, linearGain)), op(build.VPMULLD, age, at(vectors, drivenGain)))
	miss := wrap(sub(sub(row, newer), scale(source, gain)), vectors)
	residuals := xor(add(miss, miss), op(build.VPSRAD, miss, operand.U8(31)))
	residuals = pick(fetch(at(vectors, isToggled)), xor(row, newer), residuals)
	return pick(fetch(at(vectors, isReplaced)), swap(row, newer, zero), residuals)
}

// codes returns each residual's code followed by its raw bits, and how many bits that is.
func codes(residuals reg.VecVirtual, vectors reg.GPVirtual) (bits, lengths reg.VecVirtual) {
	float, large := build.YMM(), op(build.VPCMPGTD, residuals, fifteen())
	build.VCVTDQ2PS(residuals, float)
	class := pick(large, sub(op(build.VPSRLD, float, operand.U8(22)), classBias()), residuals)
	raw := and(large, sub(op(build.VPSRLD, float, operand.U8(23)), rawBias()))

	entries, all := zeros(), zeros()
	build.VPCMPEQD(all, all, all)
	index := add(class, laneTables())
	build.VPGATHERDD(all, operand.Mem{Base: load(at(vectors, writing)), Index: index, Scale: 4}, entries)
	// A gather must not share a register between its index and its result; this keeps both alive.
	build.VPOR(index, all, all)

	length := and(entries, lowByte())
	low := and(residuals, sub(op(build.VPSLLVD, fetch(one()), raw), one()))
	return or(op(build.VPSRLD, entries, operand.U8(8)), op(build.VPSLLVD, low, length)), add(length, raw)
}

// join joins the lanes' bits in pairs and then in fours. The result is 64 bits and their length, twice.
func join(bits, lengths reg.VecVirtual) reg.VecVirtual {
	high := func(v reg.VecVirtual) reg.VecVirtual { return op(build.VPSRLQ, v, operand.U8(32)) }
	first := and(lengths, lowHalf())
	bits, lengths = or(and(bits, lowHalf()), op(build.VPSLLVQ, high(bits), first)), op(build.VPADDQ, first, high(lengths))
	next := func(v reg.VecVirtual) reg.VecVirtual { return op(fixed(build.VPSRLDQ), v, operand.U8(8)) }
	return op(build.VPUNPCKLQDQ, or(bits, op(build.VPSLLVQ, next(bits), lengths)), op(build.VPADDQ, lengths, next(lengths)))
}

// writer is a bitio.Writer in registers.
type writer struct {
	data, length, tail reg.GPVirtual
}

// piece writes the mask's code with the first four lanes, and then the others.
func (out writer) piece(piece reg.GPVirtual) {
	mask, word, n := build.GP64(), build.GP64(), build.GP64()
	build.MOVL(at(piece, groupBytes), mask.As32())
	build.SHLXQ(mask, at(piece, 0), word)
	build.MOVBLZX(mask.As8(), n.As32())
	build.ADDQ(at(piece, 8), n)
	build.SHRL(operand.U8(8), mask.As32())
	build.ORQ(mask, word)
	out.put(word, n)
	out.put(load(at(piece, 16)), load(at(piece, 24)))
}

// put is bitio.Writer.Put. It gives up on the record if there are too many bits.
func (out writer) put(word, n reg.GPVirtual) {
	build.CMPQ(n, operand.U8(windowBits))
	build.JA(operand.LabelRef("stop"))
	odd, to := build.GP64(), build.GP64()
	build.MOVQ(out.length, odd)
	build.ANDL(operand.U8(7), odd.As32())
	build.SHLXQ(odd, word, word)
	build.ORQ(out.tail, word)
	build.MOVQ(out.length, to)
	build.SHRQ(operand.U8(3), to)
	build.MOVQ(word, indexed(out.data, to, 1))
	build.ADDQ(n, out.length)
	build.ADDL(n.As32(), odd.As32())
	build.ANDL(operand.U8(56), odd.As32())
	build.SHRXQ(odd, word, out.tail)
}
