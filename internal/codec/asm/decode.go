package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	codeBits = 9
	// Where the fields of an entry for reading start.
	entryLength, entryBase = 10, 16
)

// read is model.readResiduals.
func read() {
	w := begin("readAVX2")
	position, zero, rows := load(at(w.job, jobAt)), zeros(), w.rows(jobRows)
	width := build.GP64()
	build.MOVL(operand.U32(codeBits), width.As32())
	w.records(func() {
		ahead := build.GP64()
		build.IMUL3Q(operand.U8(groupBytes), w.record, ahead)
		for i := range 3 {
			build.PREFETCHT0(indexed(load(at(w.job, jobSoon+8*i)), ahead, 1))
		}
		w.groups("group", func(vectors, offset reg.GPVirtual) {
			build.CMPQ(position, at(w.job, jobLimit))
			build.JA(operand.LabelRef("stop"))
			bits, used, mask := build.GP64(), build.GP64(), build.GP64()
			build.MOVQ(position, bits)
			build.SHRQ(operand.U8(3), bits)
			build.MOVQ(indexed(load(at(w.job, jobData)), bits, 1), bits)
			build.MOVL(position.As32(), used.As32())
			build.ANDL(operand.U8(7), used.As32())
			build.SHRXQ(used, bits, bits)

			build.BZHIL(width.As32(), bits.As32(), mask.As32())
			build.MOVWLZX(indexed(load(at(vectors, masks)), mask, 2).Offset(maskDecode), mask.As32())
			build.MOVL(mask.As32(), used.As32())
			build.ANDL(operand.U8(15), used.As32())
			build.SHRXQ(used, bits, bits)
			build.SHRL(operand.U8(4), mask.As32())
			build.CMPL(mask.As32(), operand.U32(255))
			build.JBE(operand.LabelRef("coded"))
			size := load(at(vectors, groupSize)) // an escaped mask follows raw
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
			readLane(bits, used, mask, row, vectors, width)
			build.BLSRL(mask.As32(), mask.As32())
			build.JNE(operand.LabelRef("lane"))
			build.Label("done")

			build.ANDL(operand.U32(1<<entryLength-1), used.As32())
			build.CMPL(used.As32(), operand.U8(windowBits))
			build.JA(operand.LabelRef("stop"))
			build.ADDQ(used, position)
		})
		build.MOVQ(position, at(w.job, jobAt))
	})
}

// readLane reads the residual of the mask's lowest lane.
func readLane(bits, used, mask, row, vectors, width reg.GPVirtual) {
	lane, entry, value, field := build.GP64(), build.GP64(), build.GP64(), build.GP64()
	build.TZCNTL(mask.As32(), lane.As32())
	build.RORXL(operand.U8(32-codeBits-2), lane.As32(), field.As32())
	build.ADDQ(at(vectors, reading), field)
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

// reconstruct is model.reconstruct.
func reconstruct() {
	w := begin("reconstructAVX2")
	reach, zero := broadcast(at(w.job, jobReach)), zeros()
	rows, newers, olders := w.rows(jobRows), w.rows(jobNewer), w.rows(jobOlder)
	w.cells(func(c cell) {
		rowAt, newerAt, olderAt, vectors, offset := rows(), newers(), olders(), c.vectors, c.offset
		residuals, newer := fetch(indexed(rowAt, offset, 1)), fetch(indexed(newerAt, offset, 1))
		trend := scale(wrap(sub(newer, indexed(olderAt, offset, 1)), vectors), op(build.VPMULLD, reach, at(vectors, linearGain)))
		row := pick(fetch(at(vectors, isToggled)), xor(residuals, newer), mend(residuals, add(newer, trend), zero))
		row = wrap(pick(fetch(at(vectors, isReplaced)), swap(residuals, newer, zero), row), vectors)
		build.VMOVDQU(pick(fetch(at(vectors, isDriven)), residuals, row), indexed(rowAt, offset, 1))
	})

	w = begin("driveAVX2")
	age, zero := broadcast(at(w.job, jobAge)), zeros()
	rows, newers = w.rows(jobRows), w.rows(jobNewer)
	w.cells(func(c cell) {
		rowAt, newerAt, vectors, offset := rows(), newers(), c.vectors, c.offset
		build.CMPQ(at(vectors, hasDriven), operand.U8(0))
		build.JE(operand.LabelRef("skip"))
		travel := scale(drivers(rowAt, newerAt, vectors), op(build.VPMULLD, age, at(vectors, drivenGain)))
		residuals := fetch(indexed(rowAt, offset, 1))
		row := wrap(mend(residuals, add(travel, indexed(newerAt, offset, 1)), zero), vectors)
		build.VMOVDQU(pick(fetch(at(vectors, isDriven)), row, residuals), indexed(rowAt, offset, 1))
		build.Label("skip")
	})
}

// mend is predictor.mend, but for its wrapping.
func mend(residuals, guess, zero reg.VecVirtual) reg.VecVirtual {
	return add(guess, xor(op(build.VPSRLD, residuals, operand.U8(1)), sub(zero, and(residuals, one()))))
}
