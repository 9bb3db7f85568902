package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// findMoving emits the kernel for delta.findIdle. It finds the records that are not idle.
func findMoving() {
	k := beginRunKernel("findMovingAVX2")
	run, offset := k.run(), zero()
	build.Label("vector")
	record, moving, equal := load(run.field("Count")), zero(), build.GP32()
	build.Label("record")
	newer, older := load(run.field("Newer").Idx(record, 8).Offset(-8)), load(run.field("Older").Idx(record, 8).Offset(-8))
	build.VMOVMSKPS(equals(loadVector(indexed(newer, offset, 1)), indexed(older, offset, 1)), equal)
	build.CMPL(equal, operand.U32(0xff)) // it carries unless all eight lanes are equal
	build.ADCQ(moving, moving)
	build.DECQ(record)
	build.JNE(operand.LabelRef("record"))
	build.ORQ(moving, k.args.field("records"))
	build.ADDQ(operand.U8(vectorBytes), offset)
	build.CMPQ(offset, k.args.field("rowBytes"))
	build.JB(operand.LabelRef("vector"))
	build.VZEROUPPER()
	build.RET()
}

// predict emits predictor.laneResidual for one vector of a model's records. keep is given the residuals of each.
func (k runKernel) predict(v modelVector, keep func(record reg.GPVirtual, residuals reg.VecVirtual)) {
	run, model, velocities := k.run(), v.model, newVelocities(v.model)
	gain := newGain(add(k.linearGain(model), k.velocityGain(model)))
	isVelocity, labels := loadVector(model.field("isVelocity")), newLabelRules(model)
	v.eachRecord(func(record reg.GPVirtual) {
		rowAt, newerAt := rowOf(run, "Rows", record), rowOf(run, "Newer", record)
		row, newer := loadVector(v.in(rowAt)), loadVector(v.in(newerAt))
		trend := wrap(sub(newer, v.in(rowOf(run, "Older", record))), model)
		change := gain.apply(blend(isVelocity, velocities.sums(rowAt, newerAt), trend))
		guessError := wrap(sub(sub(row, newer), change), model)
		residuals := xor(add(guessError, guessError), op(build.VPSRAD, guessError, operand.U8(31)))
		keep(record, labels.apply(row, newer, residuals))
	})
}

// reconstruct emits the kernel for model.reconstruct. Its first loop takes
// a lane under ruleVelocity as constant, and its second adds the displacement.
func reconstruct() {
	k := beginRunKernel("reconstructAVX2")
	run := k.run()
	k.eachModelVector(func(v modelVector) {
		gain, labels := newGain(k.linearGain(v.model)), newLabelRules(v.model)
		v.eachRecord(func(record reg.GPVirtual) {
			row := v.in(rowOf(run, "Rows", record))
			residuals, newer := loadVector(row), loadVector(v.in(rowOf(run, "Newer", record)))
			guess := add(newer, gain.apply(wrap(sub(newer, v.in(rowOf(run, "Older", record))), v.model)))
			guessError := xor(op(build.VPSRLD, residuals, operand.U8(1)), sub(labels.zero, and(residuals, constant("one", 1))))
			build.VMOVDQU(wrap(labels.apply(residuals, newer, add(guess, guessError)), v.model), row)
		})
	})
	k.eachModelVector(func(v modelVector) {
		build.CMPQ(v.model.field("hasVelocity"), operand.U8(0))
		build.JE(operand.LabelRef("skip"))
		gain, velocities := newGain(k.velocityGain(v.model)), newVelocities(v.model)
		v.eachRecord(func(record reg.GPVirtual) {
			row := rowOf(run, "Rows", record)
			displacement := gain.apply(velocities.sums(row, rowOf(run, "Newer", record)))
			build.VMOVDQU(wrap(add(displacement, v.in(row)), v.model), v.in(row))
		})
		build.Label("skip")
	})
	build.VZEROUPPER()
	build.RET()
}

func (k runKernel) linearGain(model pointer) reg.VecVirtual {
	return op(build.VPMULLD, op(build.VPBROADCASTD, k.args.field("ratio")), model.field("linearGain"))
}

func (k runKernel) velocityGain(model pointer) reg.VecVirtual {
	return op(build.VPMULLD, op(build.VPBROADCASTD, k.args.field("age")), model.field("velocityGain"))
}

// wrap is predictor.wrap.
func wrap(v reg.VecVirtual, model pointer) reg.VecVirtual {
	return op(build.VPSRAVD, op(build.VPSLLVD, v, model.field("shift")), model.field("shift"))
}

// gain is the gains of the even lanes and of the odd ones, each where a multiplication to 64 bits takes them from.
type gain struct {
	even, odd reg.VecVirtual
}

func newGain(gains reg.VecVirtual) gain { return gain{gains, oddLanes(gains)} }

// apply is delta.applyGain.
func (g gain) apply(v reg.VecVirtual) reg.VecVirtual {
	product := func(a, b reg.VecVirtual) reg.VecVirtual {
		return op(build.VPADDQ, op(build.VPMULDQ, a, b), constant("half", 1<<15, 0))
	}
	even := op(fixed(build.VPSRLDQ), product(v, g.even), operand.U8(2))
	odd := op(fixed(build.VPSLLDQ), product(op(build.VMOVSHDUP, v), g.odd), operand.U8(2))
	out := build.YMM()
	build.VPBLENDD(operand.U8(0xaa), odd, even, out)
	return out
}

// velocities says where the lanes under ruleVelocity have their velocity lanes.
type velocities struct {
	offset reg.GPVirtual
	lanes  reg.VecVirtual
}

func newVelocities(model pointer) velocities {
	return velocities{load(model.field("velocityOffset")), loadVector(model.field("velocityLane"))}
}

// sums returns, for each lane under ruleVelocity, the sum of its velocity lane's new and old value.
func (v velocities) sums(row, newer reg.Register) reg.VecVirtual {
	return op(build.VPERMD, v.lanes, add(loadVector(indexed(row, v.offset, 1)), indexed(newer, v.offset, 1)))
}

// labelRules says which lanes are under ruleXor or ruleReplace. Each of those rules undoes itself.
type labelRules struct {
	isLabel, isXor, zero reg.VecVirtual
}

func newLabelRules(model pointer) labelRules {
	return labelRules{loadVector(model.field("isLabel")), loadVector(model.field("isXor")), zeros()}
}

// apply returns v ^ old or swapWithZero(v, old) in the lanes under those rules, and others in the rest.
func (l labelRules) apply(v, old, others reg.VecVirtual) reg.VecVirtual {
	flips := or(l.isXor, or(equals(v, l.zero), equals(v, old)))
	return blend(l.isLabel, xor(v, and(old, flips)), others)
}
