package main

import (
	"slices"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// op emits an instruction into a new register. The sources are in the order of Go's operators: op(VPSUBD, a, b) is a - b.
func op(instruction func(...operand.Op), sources ...operand.Op) reg.VecVirtual {
	out := build.YMM()
	slices.Reverse(sources)
	instruction(append(sources, out)...)
	return out
}

// fixed adapts the instructions that avo declares with exactly three operands.
func fixed(instruction func(a, b, c operand.Op)) func(...operand.Op) {
	return func(ops ...operand.Op) { instruction(ops[0], ops[1], ops[2]) }
}

func loadVector(from operand.Mem) reg.VecVirtual {
	out := build.YMM()
	build.VMOVDQU(from, out)
	return out
}

func zeros() reg.VecVirtual {
	out := build.YMM()
	build.VPXOR(out, out, out)
	return out
}

func and(a reg.VecVirtual, b operand.Op) reg.VecVirtual    { return op(fixed(build.VPAND), a, b) }
func andNot(a, b reg.VecVirtual) reg.VecVirtual            { return op(fixed(build.VPANDN), b, a) }
func or(a reg.VecVirtual, b operand.Op) reg.VecVirtual     { return op(fixed(build.VPOR), a, b) }
func xor(a reg.VecVirtual, b operand.Op) reg.VecVirtual    { return op(fixed(build.VPXOR), a, b) }
func add(a reg.VecVirtual, b operand.Op) reg.VecVirtual    { return op(build.VPADDD, a, b) }
func sub(a reg.VecVirtual, b operand.Op) reg.VecVirtual    { return op(build.VPSUBD, a, b) }
func equals(a reg.VecVirtual, b operand.Op) reg.VecVirtual { return op(build.VPCMPEQD, a, b) }

// blend takes yes in the lanes where the mask is set, and no in the others.
func blend(mask, yes, no reg.VecVirtual) reg.VecVirtual {
	out := build.YMM()
	build.VBLENDVPS(mask, yes, no, out)
	return out
}

// oddLanes returns the odd lanes as four numbers of 64 bits.
func oddLanes(v reg.VecVirtual) reg.VecVirtual { return op(build.VPSRLQ, v, operand.U8(32)) }
