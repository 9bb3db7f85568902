package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Where the parts of a coded vector lie in its scratch, in bytes.
const (
	firstBits, firstLength   = 0, 8   // of lanes 0 to 3
	maskEntry                = 12     // from prefixCode.encode
	secondBits, secondLength = 16, 24 // of lanes 4 to 7
)

// code emits the kernel that does model.encode but for the writing, as two loops over the run. The processor
// overlaps the iterations of a short loop, whereas one long chain of dependent instructions would leave it idle.
func code() {
	k := beginRunKernel("codeAVX2")
	k.eachModelVector(func(v modelVector) {
		first := build.GP64()
		build.IMUL3Q(operand.U8(maxRun), v.offset, first)
		build.ADDQ(k.args.field("scratch"), first)
		scratchOf := func(record reg.GPVirtual) operand.Mem { return indexed(first, shiftedLeft(record, vectorShift), 1) }

		k.predict(v, func(record reg.GPVirtual, residuals reg.VecVirtual) { build.VMOVDQU(residuals, scratchOf(record)) })

		maskCodes, table, zero := load(v.model.field("maskCodes")), load(v.model.field("encodeTable")), zeros()
		v.eachRecord(func(record reg.GPVirtual) {
			scratch, mask := scratchOf(record), build.GP64()
			residuals := loadVector(scratch)
			build.VMOVMSKPS(equals(residuals, zero), mask.As32())
			build.ANDNQ(v.model.field("laneMask"), mask, mask)
			build.MOVL(indexed(maskCodes, mask, 4), mask.As32())
			build.VMOVDQU(join(codes(residuals, v.model, table, scratch)), scratch)
			build.MOVL(mask.As32(), scratch.Offset(maskEntry))
		})
	})
	build.VZEROUPPER()
	build.RET()
}

// codes returns each residual's code followed by its raw bits, and how many bits that is. See delta.encodeEntry.
func codes(residuals reg.VecVirtual, model pointer, table reg.GPVirtual, spare operand.Mem) (bits, lengths reg.VecVirtual) {
	indexShift := constantNamed("indexShift")
	float := op(build.VCVTDQ2PS, op(build.VPMINUD, residuals, constant("tooLarge", constantNamed("tooLarge"))))
	index := op(build.VPSUBUSW, op(build.VPSRLD, float, operand.U8(indexShift)), constant("indexBias", math.Float32bits(1)>>indexShift-1))
	build.VMOVDQU(add(index, model.field("encodeStart")), spare)
	entries := lookUp(table, spare)

	lengths = and(entries, constant("lengthMask", 1<<constantNamed("lengthBits")-1))
	top := xor(entries, op(build.VPSLLD, float, operand.U8(constantNamed("rawShift"))))
	return op(build.VPSRLVD, top, sub(loadVector(constant("laneBits", 32)), lengths)), lengths
}

// lookUp returns the entries of a table at eight indices in memory. It is faster than the instruction that gathers.
func lookUp(table reg.GPVirtual, indices operand.Mem) reg.VecVirtual {
	var entries reg.VecVirtual
	for lane := range 8 {
		index := build.GP64()
		build.MOVL(indices.Offset(4*lane), index.As32())
		entry := op(build.VPBROADCASTD, indexed(table, index, 4))
		if lane > 0 {
			build.VPBLENDD(operand.U8(1<<lane-1), entries, entry, entry)
		}
		entries = entry
	}
	return entries
}

// join joins the lanes' bits in pairs and then in fours. The result is 64 bits and their length, twice.
func join(bits, lengths reg.VecVirtual) reg.VecVirtual {
	lowHalf := constant("lowHalf", 0xffffffff, 0)
	first := and(lengths, lowHalf)
	bits, lengths = or(and(bits, lowHalf), op(build.VPSLLVQ, oddLanes(bits), first)), op(build.VPADDQ, first, oddLanes(lengths))
	// In each half of the register, the first pair's bits and length meet those of the second.
	second := op(build.VPSLLVQ, op(build.VPUNPCKHQDQ, bits, lengths), op(fixed(build.VPAND), lengths, constant("lowWord", math.MaxUint32, 0, 0, 0)))
	return op(build.VPADDQ, op(build.VPUNPCKLQDQ, bits, lengths), second)
}

// write emits the kernel that writes what codeAVX2 has left in the scratch.
func write() {
	k := beginRunKernel("writeAVX2")
	run, record := k.run(), load(k.args.field("next"))
	out := writer{data: load(k.args.field("data")), length: load(k.args.field("position"))}
	out.tail = load(out.length)
	build.SHRQ(operand.U8(3), out.tail)
	build.MOVBQZX(indexed(out.data, out.tail, 1), out.tail)
	end := build.GP64() // of the scratch in use
	build.IMUL3Q(operand.U8(maxRun), k.args.field("rowBytes"), end)
	build.ADDQ(k.args.field("scratch"), end)

	build.Label("record")
	scratch := shiftedLeft(record, vectorShift)
	build.ADDQ(k.args.field("scratch"), scratch)
	build.Label("vector")
	word, firstCount := maskAndFirstLanes(scratch)
	count, second := load(firstCount), build.GP64()
	build.ADDQ(at(scratch, secondLength), count)
	build.CMPQ(count, operand.U8(maxBits))
	build.JA(operand.LabelRef("long"))
	build.SHLXQ(firstCount, at(scratch, secondBits), second)
	build.ORQ(second, word)
	build.Label("put")
	out.put(word, count)
	build.ADDQ(operand.U32(maxRun*vectorBytes), scratch)
	build.CMPQ(scratch, end)
	build.JB(operand.LabelRef("vector"))
	build.MOVQ(out.length, k.args.field("position"))
	build.MOVL(out.length.As32(), run.field("Ends").Idx(record, 4))
	build.INCQ(record)
	build.CMPQ(record, run.field("Count"))
	build.JB(operand.LabelRef("record"))
	build.Label("stop")
	build.MOVQ(record, k.args.field("next"))
	build.RET()

	// A long vector goes in two halves. The kernel gives up on the record if a half is too long.
	build.Label("long")
	build.CMPQ(firstCount, operand.U8(maxBits))
	build.JA(operand.LabelRef("stop"))
	out.put(word, firstCount)
	build.MOVQ(at(scratch, secondBits), word)
	build.MOVQ(at(scratch, secondLength), count)
	build.CMPQ(count, operand.U8(maxBits))
	build.JBE(operand.LabelRef("put"))
	build.JMP(operand.LabelRef("stop"))
}

// maskAndFirstLanes returns the code of a vector's mask followed by its first four lanes, and how many bits that is.
func maskAndFirstLanes(scratch reg.GPVirtual) (word, count reg.GPVirtual) {
	mask, word, count := build.GP64(), build.GP64(), build.GP64()
	build.MOVL(at(scratch, maskEntry), mask.As32())
	build.SHLXQ(mask, at(scratch, firstBits), word)
	build.MOVBLZX(mask.As8(), count.As32())
	build.ADDL(at(scratch, firstLength), count.As32())
	build.SHRL(operand.U8(8), mask.As32())
	build.ORQ(mask, word)
	return word, count
}

// writer is a bitio.Writer in registers.
type writer struct {
	data, length, tail reg.GPVirtual
}

// put is bitio.Writer.Put. It overwrites word.
func (out writer) put(word, n reg.GPVirtual) {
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
