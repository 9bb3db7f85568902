package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// reader is the registers of the kernel that reads. Its time is that of the chain of lookups, each of
// which waits for the length that the one before has found. So it loads input ahead of that chain.
type reader struct {
	runKernel
	bits    reg.GPVirtual // the input from kernelArgs.cursor on: maxBits or more at the start of a vector
	left    reg.GPVirtual // how many of those maxBits are unread; negative if the vector is too long
	width   reg.GPVirtual // delta.shortCodeBits
	classes reg.GPVirtual // kernelArgs.classes
}

// read emits the kernel for model.readResiduals.
func read() {
	r := reader{runKernel: beginRunKernel("readAVX2"), left: build.GP64(), width: build.GP64()}
	r.classes = load(r.args.field("classes"))
	build.MOVL(operand.U32(constantNamed("shortCodeBits")), r.width.As32())
	r.bits = r.input(load(r.args.field("cursor")), 0)
	empty := zeros()

	build.Label("record")
	record, which := load(r.args.field("next")), build.GP64()
	row := rowOf(r.run(), "Rows", record)
	build.SHRXQ(record, r.args.field("records").Offset(8), which)
	build.ANDL(operand.U8(1), which.As32())
	model := pointer{load(r.args.field("models").Idx(which, 8)), "vectorModel"}

	build.Label("vector")
	build.VMOVDQU(empty, at(row, 0))
	rareCases := r.readVector(model, row)
	r.advance()
	build.ADDQ(operand.U8(vectorBytes), row)
	build.ADDQ(operand.U32(sizes.Sizeof(structNamed("vectorModel"))), model.address)
	build.CMPQ(model.field("isLast").Offset(-int(sizes.Sizeof(structNamed("vectorModel")))), operand.U8(0))
	build.JE(operand.LabelRef("vector"))

	build.MOVQ(load(r.args.field("cursor")), r.args.field("position"))
	next := load(r.args.field("next"))
	build.INCQ(next)
	build.MOVQ(next, r.args.field("next"))
	build.CMPQ(next, r.run().field("Count"))
	build.JB(operand.LabelRef("record"))
	build.Label("stop")
	build.VZEROUPPER()
	build.RET()
	rareCases()
}

// input returns maxBits or more of the input, from some bytes after a position on.
func (r reader) input(position reg.GPVirtual, bytes int) reg.GPVirtual {
	bits, skip := load(position), load(position)
	build.SHRQ(operand.U8(3), bits)
	build.ADDQ(r.args.field("data"), bits)
	build.ANDL(operand.U8(7), skip.As32())
	build.SHRXQ(skip, at(bits, bytes), bits)
	return bits
}

// advance ends a vector: it fills bits up, and moves the cursor. It stops if the vector was too long, or went past the end.
func (r reader) advance() {
	build.TESTQ(r.left, r.left)
	build.JS(operand.LabelRef("stop"))
	cursor := load(r.args.field("cursor"))
	ahead := r.input(cursor, maxBits/8)
	build.SHLXQ(r.left, ahead, ahead)
	build.ORQ(ahead, r.bits)
	build.ADDQ(operand.U8(maxBits), cursor)
	build.SUBQ(r.left, cursor)
	build.MOVQ(cursor, r.args.field("cursor"))
	build.CMPQ(cursor, r.args.field("limit"))
	build.JA(operand.LabelRef("stop"))
}

func (r reader) skip(n reg.GPVirtual) {
	build.SHRXQ(n, r.bits, r.bits)
	build.SUBQ(n, r.left)
}

// lookUp emits a lookup of the next code, by which find loads an entry and returns the code's length. It tries the next
// shortCodeBits first. It returns a function that emits the second try, with all bits, out of the way.
func (r reader) lookUp(find func(window reg.GPVirtual) (codeLength reg.GPVirtual)) (longCode func()) {
	long, found, window := newLabel("long"), newLabel("found"), build.GP64()
	build.BZHIL(r.width.As32(), r.bits.As32(), window.As32())
	build.CMPL(find(window).As32(), r.width.As32())
	build.JA(long)
	build.Label(string(found))
	return func() {
		build.Label(string(long))
		window := load(r.bits)
		build.ANDL(operand.U32(1<<constantNamed("maxCodeBits")-1), window.As32())
		find(window)
		build.JMP(found)
	}
}

// readVector reads a mask and its residuals. It returns a function that emits the code for long codes and escaped masks.
func (r reader) readVector(model pointer, row reg.GPVirtual) (rareCases func()) {
	entry := model.follow("maskTable", "maskEntry")
	length, mask, table, lane := build.GP64(), build.GP64(), build.GP64(), build.GP64()
	longMask := r.lookUp(func(window reg.GPVirtual) reg.GPVirtual {
		build.MOVBLZX(entry.field("length").Idx(window, 4), length.As32())
		build.MOVWLZX(entry.field("firstTable").Idx(window, 4), table.As32())
		build.MOVBLZX(entry.field("mask").Idx(window, 4), mask.As32())
		return length
	})
	build.MOVL(operand.U32(maxBits), r.left.As32())
	r.skip(length)
	build.CMPL(table.As32(), operand.U32(constantNamed("escapedMask")))
	build.JE(operand.LabelRef("escaped"))
	build.TZCNTL(mask.As32(), lane.As32())
	build.JC(operand.LabelRef("done"))

	build.Label("lane")
	build.ADDQ(model.field("decodeTable"), table)
	longClass := r.readLane(pointer{table, "decodeEntry"}, indexed(row, lane, 4))
	build.BLSRL(mask.As32(), mask.As32())
	build.Label("nextLane")
	build.TZCNTL(mask.As32(), lane.As32())
	build.RORXL(operand.U8(32-constantNamed("maxCodeBits")-1), lane.As32(), table.As32()) // an entry has two bytes
	build.JCC(operand.LabelRef("lane"))
	build.Label("done")

	return func() {
		longMask()
		longClass()
		build.Label("escaped")
		lanes := build.GP64()
		build.MOVQ(model.field("laneMask"), mask)
		build.POPCNTQ(mask, lanes)
		build.ANDQ(r.bits, mask)
		r.skip(lanes)
		build.JMP(operand.LabelRef("nextLane"))
	}
}

// readLane reads one residual with a lane's table. It returns a function that emits the code for a long code.
func (r reader) readLane(table pointer, to operand.Mem) (longCode func()) {
	length, codeLength, class, value := build.GP64(), build.GP64(), build.GP64(), build.GP64()
	classes := pointer{r.classes, "kernelClass"}
	longCode = r.lookUp(func(window reg.GPVirtual) reg.GPVirtual {
		build.MOVBLZX(table.field("length").Idx(window, 2), length.As32())
		build.MOVBLZX(table.field("class").Idx(window, 2), class.As32())
		build.MOVL(length.As32(), codeLength.As32())
		build.SUBL(classes.field("raw").Idx(class, 8), codeLength.As32())
		return codeLength
	})
	build.BZHIQ(length, r.bits, value)
	r.skip(length)
	build.SHRXQ(codeLength, value, value)
	build.ADDL(classes.field("lowest").Idx(class, 8), value.As32())
	build.MOVL(value.As32(), to)
	return longCode
}
