package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Predicates of VCMPPD, which are false for NaN.
const atMost, atLeast = operand.U8(0x12), operand.U8(0x1d)

// batchKernel is a kernel of package quantize that is being generated: the registers with its Batch and its Scale.
type batchKernel struct {
	batch, scale pointer
}

func beginBatchKernel(name string, size int) batchKernel {
	build.TEXT(fmt.Sprint(name, 8*size), build.NOSPLIT, "func(b *byte) int")
	k := batchKernel{batch: pointer{build.GP64(), "Batch"}}
	build.Load(build.Param("b"), k.batch.address)
	k.scale = pointer{load(k.batch.field("Scale")), "Scale"}
	return k
}

// broadcast loads a field of the Scale into all four floats of a register.
func (k batchKernel) broadcast(name string) reg.VecVirtual {
	return op(build.VBROADCASTSD, k.scale.field(name))
}

// eachFour emits the rest of a kernel, which runs body for each four values and their lanes. body may jump to "stop".
func (k batchKernel) eachFour(body func(values, lanes [4]operand.Mem)) {
	slice := k.batch.field("Values") // its pointer, and then its length
	pointers, count, offset := load(slice), load(slice.Offset(8)), load(k.batch.field("Offset"))
	lane, stride, triple, done := load(k.batch.field("Lanes")), load(k.batch.field("Stride")), build.GP64(), build.GP64()
	build.LEAQ(indexed(stride, stride, 2), triple)
	build.XORL(done.As32(), done.As32())
	build.ANDQ(operand.I8(-4), count)
	build.JE(operand.LabelRef("stop"))
	build.Label("four")
	var values [4]operand.Mem
	for i := range values {
		values[i] = indexed(load(indexed(pointers, done, 8).Offset(8*i)), offset, 1)
	}
	body(values, [4]operand.Mem{at(lane, 0), indexed(lane, stride, 1), indexed(lane, stride, 2), indexed(lane, triple, 1)})
	build.LEAQ(indexed(lane, stride, 4), lane)
	build.ADDQ(operand.U8(4), done)
	build.CMPQ(done, count)
	build.JB(operand.LabelRef("four"))
	build.Label("stop")
	build.VZEROUPPER()
	build.Store(done, build.ReturnIndex(0))
	build.RET()
}

// captureFloats emits the kernel for schema.captureQuantized and captureAngles, for floats of a size in bytes.
func captureFloats(size int) {
	k := beginBatchKernel("capture", size)
	origin, invStep, captureMin, captureMax, shift := k.broadcast("Origin"), k.broadcast("InvStep"), k.broadcast("CaptureMin"), k.broadcast("CaptureMax"), build.XMM()
	build.VMOVQ(k.scale.field("Shift"), shift)
	k.eachFour(func(values, lanes [4]operand.Mem) {
		x, inside, steps := op(build.VMULPD, op(build.VSUBPD, gatherFloats(values, size), origin), invStep), build.GP32(), build.XMM()
		build.VMOVMSKPD(and(op(build.VCMPPD, x, captureMin, atLeast), op(build.VCMPPD, x, captureMax, atMost)), inside)
		build.CMPL(inside, operand.U8(15))
		build.JNE(operand.LabelRef("stop"))
		build.VCVTPD2DQY(x, steps)
		build.VPSLLD(shift, steps, steps)
		build.VPSRAD(shift, steps, steps)
		scatterWords(steps, lanes)
	})
}

// applyFloats emits the kernel for schema.applyQuantized.
func applyFloats(size int) {
	k := beginBatchKernel("apply", size)
	origin, step := k.broadcast("Origin"), k.broadcast("Step")
	low, high, lowValue, highValue := k.broadcast("Low"), k.broadcast("High"), k.broadcast("LowValue"), k.broadcast("HighValue")
	k.eachFour(func(values, lanes [4]operand.Mem) {
		steps := op(build.VCVTDQ2PD, gatherWords(lanes))
		v := blend(op(build.VCMPPD, steps, high, atLeast), highValue, op(build.VADDPD, op(build.VMULPD, steps, step), origin))
		scatterFloats(blend(op(build.VCMPPD, steps, low, atMost), lowValue, v), values, size)
	})
}

func gatherWords(from [4]operand.Mem) reg.VecVirtual {
	out := build.XMM()
	build.VMOVSS(from[0], out)
	for i := 1; i < len(from); i++ {
		build.VINSERTPS(operand.U8(i<<4), from[i], out, out)
	}
	return out
}

func scatterWords(v reg.VecVirtual, to [4]operand.Mem) {
	build.VMOVSS(v, to[0])
	for i := 1; i < len(to); i++ {
		build.VEXTRACTPS(operand.U8(i), v, to[i])
	}
}

func gatherFloats(from [4]operand.Mem, size int) reg.VecVirtual {
	if size == 4 {
		return op(build.VCVTPS2PD, gatherWords(from))
	}
	out := build.YMM()
	halves := [2]reg.VecVirtual{build.XMM(), build.XMM()}
	for i, half := range halves {
		build.VMOVSD(from[2*i], half)
		build.VMOVHPD(from[2*i+1], half, half)
	}
	build.VINSERTF128(operand.U8(1), halves[1], halves[0].AsY(), out)
	return out
}

func scatterFloats(v reg.VecVirtual, to [4]operand.Mem, size int) {
	other := build.XMM()
	if size == 4 {
		build.VCVTPD2PSY(v, other)
		scatterWords(other, to)
		return
	}
	build.VEXTRACTF128(operand.U8(1), v, other)
	for i, half := range []reg.Register{v.AsX(), other} {
		build.VMOVSD(half, to[2*i])
		build.VMOVHPD(half, to[2*i+1])
	}
}
