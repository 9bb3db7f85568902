package schema

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/quantize"
)

const defaultAngleBits = 12

type anyFloat interface{ float32 | float64 }

func (c *compiler) addFloat(at location, t tag) error {
	n := newNumber(at, rawFloat)
	n.min, n.max = -math.MaxFloat64, math.MaxFloat64
	if n.kind == reflect.Float32 {
		n.min, n.max = -math.MaxFloat32, math.MaxFloat32
	}
	if t.enum {
		t.precision = precision{} // inherited, and meant for the integers beside it
	}
	if max(math.Abs(t.min), math.Abs(t.max)) > n.max {
		return fmt.Errorf("the range is more than a %s can hold; narrow it", at.typ)
	}
	if t.hasMin {
		n.min = t.min
	}
	if t.hasMax {
		n.max = t.max
	}
	class, encoding, lane := Float, n.kind.String(), delta.Lane{}
	switch {
	case t.turn > 0:
		width := cmp.Or(t.bits, defaultAngleBits)
		n.format, n.scale = quantizedAngle, angleScale(t.turn, width)
		class, lane = Angle, delta.Lane{Bits: uint8(width), Wraps: true}
		encoding += fmt.Sprintf(" angle=%g bits=%d", t.turn, width)
	case t.step > 0 || t.bits > 0:
		if err := n.setGrid(t.precision); err != nil {
			return err
		}
		lane = laneFor(int64(n.scale.Low), int64(n.scale.High))
		encoding += fmt.Sprintf(" min=%g max=%g step=%g", n.min, n.max, n.scale.Step)
	case t.hasMin || t.hasMax:
		n.sanitized = !c.Exact
		encoding += fmt.Sprintf(" min=%g max=%g", n.min, n.max)
	}
	f := c.addField(at, t, encoding)
	if f == nil {
		return nil
	}
	f.Class, f.Turn, f.Step, f.Origin, f.Double = class, t.turn, n.scale.Step, n.scale.Origin, n.kind == reflect.Float64
	if c.Exact || n.format == rawFloat {
		c.addRawFloat(n)
	} else {
		c.addNumber(n, lane)
	}
	return nil
}

func (c *compiler) addRawFloat(n number) {
	n.format, n.wide = rawFloat, n.kind == reflect.Float64
	n.sanitized = n.sanitized || c.Untrusted
	c.addNumber(n, delta.Lane{Bits: 32})
}

// angleScale divides a turn into 2^bits steps, half of them below zero.
func angleScale(turn float64, bits int) quantize.Scale {
	step, half := math.Ldexp(turn, -bits), math.Ldexp(1, bits-1)
	return quantize.Scale{
		Step: step, InvStep: 1 / step, Low: -half, High: half - 1, LowValue: -half * step, HighValue: (half - 1) * step,
		CaptureMin: math.MinInt32, CaptureMax: math.MaxInt32, Shift: uint64(32 - bits), Turn: turn,
	}
}

// setGrid makes n a quantizedFloat, and sets the evenly spaced values that it may take.
// Zero is one of them wherever it can be, so that a velocity of 0 arrives as 0.
//
// Every machine must get the same bits here, since two builds compare them. So each product is converted before it is
// added, which forbids the fused multiply-add that only some machines have.
func (n *number) setGrid(p precision) error {
	s := &n.scale
	n.format, s.Step = quantizedFloat, p.step
	switch {
	case p.bits > 0 && (!p.hasMin || !p.hasMax || p.min == p.max):
		return errors.New("bits needs a range; add min and max, or use step")
	case p.bits > 1 && p.min == -p.max:
		s.Step = p.max / (math.Ldexp(1, p.bits-1) - 1)
	case p.bits > 0:
		s.Origin, s.Step = p.min, (p.max-p.min)/(math.Ldexp(1, p.bits)-1)
	case p.hasMin && p.min > 0:
		s.Origin = p.min
	case p.hasMax && p.max < 0:
		s.Origin = p.max
	}
	if !p.hasMin {
		n.min = s.Origin + float64(math.MinInt32*s.Step)
	}
	if !p.hasMax {
		n.max = s.Origin + float64(math.MaxInt32*s.Step)
	}
	const slack = 1e-4 // of a step, for a bound that misses a step only by rounding
	low, high := math.Ceil((n.min-s.Origin)/s.Step-slack), math.Floor((n.max-s.Origin)/s.Step+slack)
	if !(low >= math.MinInt32 && high <= math.MaxInt32) { // NaN included
		return errors.New("the range holds more than 2^31 steps on one side; use a larger step or fewer bits, or neither for a lossless float")
	}
	end := func(steps, bound float64) float64 {
		if v := s.Origin + float64(steps*s.Step); math.Abs(v-bound) > 2*slack*s.Step {
			return v
		}
		return bound // exactly, so that no value is decoded out of its range
	}
	s.InvStep = 1 / s.Step
	s.Low, s.High, s.CaptureMin, s.CaptureMax = low, high, low, high
	s.LowValue, s.HighValue = end(low, n.min), end(high, n.max)
	return nil
}

// round returns the integer nearest to x, modulo 2^32: adding 1.5 × 2^52 leaves no bits for a fraction.
// The conversion keeps the addition from being fused with a caller's multiplication.
func round(x float64) uint32 { return uint32(math.Float64bits(float64(x) + 0x1.8p52)) }

func captureQuantized[T anyFloat](n *number, env *Env, b *fieldBatch) {
	origin, invStep, low, high := n.scale.Origin, n.scale.InvStep, n.scale.Low, n.scale.High
	lanes, offset := b.unchecked(), b.offset
	for i, p := range b.values {
		v := float64(*fieldAt[T](p, offset))
		x := (v - origin) * invStep
		if !(x >= low && x <= high) {
			x = min(max((n.sanitize(env, v)-origin)*invStep, low), high)
		}
		*lanes.at(i) = round(x)
	}
}

func captureAngles[T anyFloat](n *number, env *Env, b *fieldBatch) {
	invStep, shift := n.scale.InvStep, n.scale.Shift&31
	lanes, offset := b.unchecked(), b.offset
	for i, p := range b.values {
		x := float64(float64(*fieldAt[T](p, offset)) * invStep) // the conversion keeps finite from fusing it
		if !finite(x) {
			countNotFinite(env, n.name)
			x = 0
		}
		*lanes.at(i) = uint32(int32(round(x)<<shift) >> shift)
	}
}

func applyQuantized[T anyFloat](n *number, b *fieldBatch) {
	lanes, offset := b.unchecked(), b.offset
	for i, p := range b.values {
		*fieldAt[T](p, offset) = T(n.scale.Float(*lanes.at(i)))
	}
}

// sanitize returns v if it is finite and in range. Otherwise it counts a fault, and returns the nearest value that is.
func (n *number) sanitize(env *Env, v float64) float64 {
	switch {
	case !finite(v):
		countNotFinite(env, n.name)
	case v >= n.min && v <= n.max:
	case n.kind == reflect.Float32 && float32(v) >= float32(n.min) && float32(v) <= float32(n.max):
		return v // as near to the bound as the type gets
	default:
		countClamped(env, n.name)
	}
	return n.nearestInRange(v)
}

// nearestInRange clamps v to the number's range. It takes NaN as 0.
func (n *number) nearestInRange(v float64) float64 {
	if math.IsNaN(v) {
		v = 0
	}
	return min(max(v, n.min), n.max)
}

func captureRawFloats[T anyFloat](n *number, env *Env, b *fieldBatch) {
	for i, p := range b.values {
		v, lanes := *fieldAt[T](p, b.offset), b.lanes[i*b.stride:]
		if n.sanitized {
			v = T(n.sanitize(env, float64(v)))
		} else if !finite(float64(v)) {
			countNotFinite(env, n.name)
		}
		if n.wide {
			word := math.Float64bits(float64(v))
			lanes[0], lanes[1] = uint32(word>>32), uint32(word)
		} else {
			lanes[0] = math.Float32bits(float32(v))
		}
	}
}

func (n *number) rawFloatOf(lanes []uint32) float64 {
	if n.wide {
		return math.Float64frombits(uint64(lanes[0])<<32 | uint64(lanes[1]))
	}
	return float64(math.Float32frombits(lanes[0]))
}

func applyRawFloats[T anyFloat](n *number, env *Env, b *fieldBatch) {
	for i, p := range b.values {
		v := n.rawFloatOf(b.lanes[i*b.stride:])
		if n.sanitized {
			v = n.sanitize(env, v)
		}
		*fieldAt[T](p, b.offset) = T(v)
	}
}

// runKernels lets the kernels do what they can of a batch, and returns how many values that was.
func runKernels[T anyFloat](n *number, b *fieldBatch, capture bool) int {
	var q quantize.Batch
	q.Values, q.Offset = rawPointers(b.values), b.offset
	q.Lanes, q.Stride, q.Scale = &b.lanes[0], 4*uintptr(b.stride), &n.scale
	return quantize.Convert[T](&q, capture)
}
