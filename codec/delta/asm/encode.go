package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

var (
	tooLarge   = constant("tooLarge", 0xfffc0000) // residuals whose code and raw bits may not fit a lane
	fifteen    = constant("fifteen", 15)
	classBias  = constant("classBias", 246) // a float's exponent and first bit, less this, is its class
	rawBias    = constant("rawBias", 128)
	lowByte    = constant("lowByte", 0xff)
	one        = constant("one", 1)
	lowHalf    = constant("lowHalf", 0xffffffff, 0)
	laneTables = constant("laneTables", 0, classes, 2*classes, 3*classes, 4*classes, 5*classes, 6*classes, 7*classes)
)

// encode is model.encode.
func encode() {
	w := begin("encodeAVX2")
	age, reach, zero := broadcast(at(w.job, jobAge)), broadcast(at(w.job, jobReach)), zeros()
	out := writer{job: w.job, length: load(at(w.job, jobAt)), tail: load(at(w.job, jobData))}
	bytes := build.GP64()
	build.MOVQ(out.length, bytes)
	build.SHRQ(operand.U8(3), bytes)
	build.MOVBQZX(indexed(out.tail, bytes, 1), out.tail)

	w.records(func() {
		w.groups("group", func(vectors, offset reg.GPVirtual) {
			residuals := predict(w, vectors, offset, age, reach, zero)
			build.VPTEST(tooLarge, residuals)
			build.JNE(operand.LabelRef("stop"))
			mask := build.GP64()
			build.VMOVMSKPS(op(build.VPCMPGTD, residuals, zero), mask.As32())
			bits, lengths := codes(residuals, vectors)
			out.group(mask, bits, lengths, vectors)
		})
		build.MOVQ(out.length, at(w.job, jobAt))
		build.MOVL(out.length.As32(), indexed(load(at(w.job, jobEnds)), w.record, 4))
	})
}

// predict is predictor.residual.
func predict(w walk, vectors, offset reg.GPVirtual, age, reach, zero reg.VecVirtual) reg.VecVirtual {
	rowAt, newerAt := w.row(jobRows), w.row(jobNewer)
	row, newer := fetch(indexed(rowAt, offset, 1)), fetch(indexed(newerAt, offset, 1))
	trend := wrap(sub(newer, indexed(w.row(jobOlder), offset, 1)), vectors)
	source := pick(fetch(at(vectors, isDriven)), drivers(rowAt, newerAt, vectors), trend)
	gain := add(op(build.VPMULLD, reach, at(vectors, linearGain)), op(build.VPMULLD, age, at(vectors, drivenGain)))
	miss := wrap(sub(sub(row, newer), scale(source, gain)), vectors)
	residuals := xor(add(miss, miss), op(build.VPSRAD, miss, operand.U8(31)))
	residuals = pick(fetch(at(vectors, isToggled)), xor(row, newer), residuals)
	return pick(fetch(at(vectors, isReplaced)), swap(row, newer, zero), residuals)
}

// codes returns each residual's code followed by its raw bits, and how many bits that is.
func codes(residuals reg.VecVirtual, vectors reg.GPVirtual) (bits, lengths reg.VecVirtual) {
	float, large := build.YMM(), op(build.VPCMPGTD, residuals, fifteen)
	build.VCVTDQ2PS(residuals, float)
	class := pick(large, sub(op(build.VPSRLD, float, operand.U8(22)), classBias), residuals)
	raw := and(large, sub(op(build.VPSRLD, float, operand.U8(23)), rawBias))

	entries, all := zeros(), zeros()
	build.VPCMPEQD(all, all, all)
	index := add(class, laneTables)
	build.VPGATHERDD(all, operand.Mem{Base: load(at(vectors, writing)), Index: index, Scale: 4}, entries)
	// A gather must not share a register between its index and its result; this keeps both alive.
	build.VPOR(index, all, all)

	length := and(entries, lowByte)
	low := and(residuals, sub(op(build.VPSLLVD, fetch(one), raw), one))
	return or(op(build.VPSRLD, entries, operand.U8(8)), op(build.VPSLLVD, low, length)), add(length, raw)
}

// writer is a bitio.Writer in registers.
type writer struct {
	job, length, tail reg.GPVirtual
}

// group joins the lanes' bits in pairs and then in fours, and writes the mask's code with the first four, and the rest.
func (out writer) group(mask reg.GPVirtual, bits, lengths reg.VecVirtual, vectors reg.GPVirtual) {
	high := func(v reg.VecVirtual) reg.VecVirtual { return op(build.VPSRLQ, v, operand.U8(32)) }
	first := and(lengths, lowHalf)
	bits, lengths = or(and(bits, lowHalf), op(build.VPSLLVQ, high(bits), first)), op(build.VPADDQ, first, high(lengths))
	next := func(v reg.VecVirtual) reg.VecVirtual { return op(fixed(build.VPSRLDQ), v, operand.U8(8)) }
	bits, lengths = or(bits, op(build.VPSLLVQ, next(bits), lengths)), op(build.VPADDQ, lengths, next(lengths))

	word, n := build.GP64(), build.GP64()
	build.MOVL(indexed(load(at(vectors, masks)), mask, 4), mask.As32())
	build.VMOVQ(bits.AsX(), word)
	build.VMOVQ(lengths.AsX(), n)
	build.SHLXQ(mask, word, word)
	build.ADDB(mask.As8(), n.As8())
	build.SHRL(operand.U8(8), mask.As32())
	build.ORQ(mask, word)
	out.put(word, n)

	build.VEXTRACTI128(operand.U8(1), bits, bits.AsX())
	build.VEXTRACTI128(operand.U8(1), lengths, lengths.AsX())
	build.VMOVQ(bits.AsX(), word)
	build.VMOVQ(lengths.AsX(), n)
	out.put(word, n)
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
	build.ADDQ(at(out.job, jobData), to)
	build.MOVQ(word, at(to, 0))
	build.ADDQ(n, out.length)
	build.ADDL(n.As32(), odd.As32())
	build.ANDL(operand.U8(56), odd.As32())
	build.SHRXQ(odd, word, out.tail)
}
