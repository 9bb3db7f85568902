package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Predicates of VCMPPD, which are false for NaN.
const (
	differs = operand.U8(0x0c)
	atMost  = operand.U8(0x12)
	atLeast = operand.U8(0x1d)
	above   = operand.U8(0x1e)
)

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

// four is where the four values that a kernel is at lie.
type four struct {
	index         reg.GPVirtual // of the first in the batch
	values, lanes [4]operand.Mem
	stride        reg.GPVirtual
	triple        reg.GPVirtual // three strides
}

// lanesFrom returns four lanes that lie a stride apart.
func (f four) lanesFrom(first reg.GPVirtual) [4]operand.Mem {
	return [4]operand.Mem{at(first, 0), indexed(first, f.stride, 1), indexed(first, f.stride, 2), indexed(first, f.triple, 1)}
}

// advance moves a pointer to a lane on to the next four values.
func (f four) advance(lane reg.GPVirtual) { build.LEAQ(indexed(lane, f.stride, 4), lane) }

// eachFour emits the rest of a kernel, which runs body for each four values. body may jump to "stop".
func (k batchKernel) eachFour(body func(four)) {
	slice := k.batch.field("Values") // its pointer, and then its length
	pointers, count, offset := load(slice), load(slice.Offset(8)), load(k.batch.field("Offset"))
	lane := load(k.batch.field("Lanes"))
	f := four{index: zero(), stride: load(k.batch.field("Stride")), triple: build.GP64()}
	f.lanes = f.lanesFrom(lane)
	build.LEAQ(indexed(f.stride, f.stride, 2), f.triple)
	build.ANDQ(operand.I8(-4), count)
	build.JE(operand.LabelRef("stop"))
	build.Label("four")
	for i := range f.values {
		f.values[i] = indexed(load(indexed(pointers, f.index, 8).Offset(8*i)), offset, 1)
	}
	body(f)
	f.advance(lane)
	build.ADDQ(operand.U8(4), f.index)
	build.CMPQ(f.index, count)
	build.JB(operand.LabelRef("four"))
	build.Label("stop")
	build.VZEROUPPER()
	build.Store(f.index, build.ReturnIndex(0))
	build.RET()
}

// captureFloats emits the kernel for schema.captureQuantized and captureAngles, for floats of a size in bytes.
func captureFloats(size int) {
	k := beginBatchKernel("capture", size)
	origin, invStep, captureMin, captureMax, shift := k.broadcast("Origin"), k.broadcast("InvStep"), k.broadcast("CaptureMin"), k.broadcast("CaptureMax"), build.XMM()
	build.VMOVQ(k.scale.field("Shift"), shift)
	k.eachFour(func(f four) {
		x, inside, steps := op(build.VMULPD, op(build.VSUBPD, gatherFloats(f.values, size), origin), invStep), build.GP32(), build.XMM()
		build.VMOVMSKPD(and(op(build.VCMPPD, x, captureMin, atLeast), op(build.VCMPPD, x, captureMax, atMost)), inside)
		build.CMPL(inside, operand.U8(15))
		build.JNE(operand.LabelRef("stop"))
		build.VCVTPD2DQY(x, steps)
		build.VPSLLD(shift, steps, steps)
		build.VPSRAD(shift, steps, steps)
		scatterWords(steps, f.lanes)
	})
}

// applyFloats emits the kernel for schema.applyQuantized.
func applyFloats(size int) {
	k := beginBatchKernel("apply", size)
	floatsOf := k.dequantizer()
	k.eachFour(func(f four) { scatterFloats(floatsOf(f.lanes), f.values, size) })
}

// dequantizer loads the Scale, and returns a function that emits Scale.Float for four lanes.
func (k batchKernel) dequantizer() func(lanes [4]operand.Mem) reg.VecVirtual {
	origin, step := k.broadcast("Origin"), k.broadcast("Step")
	low, high, lowValue, highValue := k.broadcast("Low"), k.broadcast("High"), k.broadcast("LowValue"), k.broadcast("HighValue")
	return func(lanes [4]operand.Mem) reg.VecVirtual {
		steps := op(build.VCVTDQ2PD, gatherWords(lanes))
		v := op(build.VADDPD, op(build.VMULPD, steps, step), origin)
		v = blend(op(build.VCMPPD, steps, high, atLeast), highValue, v)
		return blend(op(build.VCMPPD, steps, low, atMost), lowValue, v)
	}
}

// blendFloats emits the kernel for schema.blendQuantized, for angles or for other floats.
func blendFloats(size int, angles bool) {
	name := "blend"
	if angles {
		name = "blendAngles"
	}
	k := beginBatchKernel(name, size)
	floatsOf, wrap := k.dequantizer(), func(v reg.VecVirtual) reg.VecVirtual { return v }
	if angles {
		wrap = k.angleWrapper()
	}
	to, fractions := load(k.batch.field("To")), load(k.batch.field("Fractions"))
	k.eachFour(func(f four) {
		from := floatsOf(f.lanes)
		difference := wrap(op(build.VSUBPD, floatsOf(f.lanesFrom(to)), from))
		change := op(build.VMULPD, difference, op(build.VCVTPS2PD, indexed(fractions, f.index, 4)))
		moves := op(build.VCMPPD, change, op(build.VSUBPD, change, change), differs) // it is finite, and not 0
		scatterFloats(blend(moves, wrap(op(build.VADDPD, from, change)), from), f.values, size)
		f.advance(to)
	})
}

// angleWrapper returns a function that emits schema.wrapAngle for four angles of at most one turn.
func (k batchKernel) angleWrapper() func(reg.VecVirtual) reg.VecVirtual {
	turn, signBit := k.broadcast("Turn"), loadVector(constant("signBit", 0, 1<<31))
	halfTurn := op(build.VMULPD, turn, constant("oneHalf", 0, uint32(math.Float64bits(0.5)>>32)))
	return func(v reg.VecVirtual) reg.VecVirtual {
		beyond := op(build.VCMPPD, andNot(v, signBit), halfTurn, above)
		return op(build.VSUBPD, v, and(beyond, or(turn, and(v, signBit))))
	}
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
