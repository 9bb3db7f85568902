package schema

import (
	"math"
	"math/bits"
	"reflect"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/quantize"
)

// numberFormat is how a number becomes lanes.
type numberFormat uint8

const (
	quantizedFloat numberFormat = iota // a float, as a count of steps from an origin
	quantizedAngle                     // a float, as a count of steps that wraps
	rawFloat                           // a float's own bits: one lane, or two for a float64
	smallestThree                      // a quaternion: which of its floats is largest, and the others quantized
	integer                            // an integer or bool: one lane, or two beyond 32 bits
	reference                          // an Options.Reference, translated by the Env
)

// number is a field that travels as lanes, with all that capture and apply need to know of it.
type number struct {
	name   string
	format numberFormat
	class  Class        // of its field
	kind   reflect.Kind // of the integer, or of each float
	offset uintptr      // in the value, in bytes
	lane   int          // the first in the row
	wide   bool         // it takes two lanes

	// For floats.
	min, max  float64
	scale     quantize.Scale // its steps; a rawFloat has those that were declared, for near and for its Turn
	sanitized bool           // a rawFloat is kept finite and within [min, max]

	low, high int64 // the range of an integer; high also bounds a quaternion's counts of steps
	bounded   bool  // an integer is kept to that range, and not just to its type's
	shift     uint8 // 32 minus the bits of an integer that wraps, else 0
}

// quantized reports whether the number is one float that travels as a count of steps.
func (n *number) quantized() bool { return n.format == quantizedFloat || n.format == quantizedAngle }

// addNumber gives lanes to the field that was added last. A wide number gets its second lane here.
func (c *compiler) addNumber(n number, lanes ...delta.Lane) {
	if n.wide {
		lanes = append(lanes, delta.Lane{Bits: 32})
	}
	s := c.schema
	last := len(s.fields) - 1
	n.lane, n.class = len(s.lanes), s.fields[last].Class
	s.numbers = append(s.numbers, n)
	s.lanes = append(s.lanes, lanes...)
	for range lanes {
		s.floatLanes = append(s.floatLanes, n.class != Discrete)
	}

	extent := &s.extents[last]
	extent.Lanes += len(lanes)
	extent.Min, extent.Max = n.clampRange()
}

func newNumber(at location, format numberFormat) number {
	return number{name: at.name, format: format, kind: at.typ.Kind(), offset: at.offset}
}

// laneFor returns a lane for values from low to high.
func laneFor(low, high int64) delta.Lane {
	return delta.Lane{Bits: uint8(min(32, max(1, bits.Len64(uint64(max(high, 0)-min(low, 0))))))}
}

// fieldBatch is one field of many values, and the lanes that it maps to.
// Converting a field at a time chooses the code for its format once, not once for each value.
type fieldBatch struct {
	values []*Value
	offset uintptr  // of the field in each value
	lanes  []uint32 // those of value i start at i*stride
	stride int
}

// convert captures a batch, or else applies it.
func (n *number) convert(env *Env, b *fieldBatch, capture bool) {
	switch n.kind {
	case reflect.Float32:
		convertFloats[float32](n, env, b, capture)
	case reflect.Float64:
		convertFloats[float64](n, env, b, capture)
	case reflect.Int:
		convertInts[int](n, env, b, capture)
	case reflect.Int8:
		convertInts[int8](n, env, b, capture)
	case reflect.Int16:
		convertInts[int16](n, env, b, capture)
	case reflect.Int32:
		convertInts[int32](n, env, b, capture)
	case reflect.Int64:
		convertInts[int64](n, env, b, capture)
	case reflect.Uint:
		convertInts[uint](n, env, b, capture)
	case reflect.Uint8:
		convertInts[uint8](n, env, b, capture)
	case reflect.Uint16:
		convertInts[uint16](n, env, b, capture)
	case reflect.Uint32:
		convertInts[uint32](n, env, b, capture)
	default:
		convertInts[uint64](n, env, b, capture)
	}
}

func convertFloats[T anyFloat](n *number, env *Env, b *fieldBatch, capture bool) {
	if n.quantized() && len(b.values) >= quantize.Width {
		done := runKernels[T](n, b, capture)
		if done == len(b.values) {
			return
		}
		b = &fieldBatch{b.values[done:], b.offset, b.lanes[done*b.stride:], b.stride}
	}
	switch {
	case n.format == quantizedFloat && capture:
		captureQuantized[T](n, env, b)
	case n.format == quantizedAngle && capture:
		captureAngles[T](n, env, b)
	case n.quantized():
		applyQuantized[T](n, b)
	case n.format == rawFloat && capture:
		captureRawFloats[T](n, env, b)
	case n.format == rawFloat:
		applyRawFloats[T](n, env, b)
	case n.format == smallestThree && capture:
		captureQuaternions[T](n, env, b)
	case n.format == smallestThree:
		applyQuaternions[T](n, b)
	}
}

func convertInts[T anyInt](n *number, env *Env, b *fieldBatch, capture bool) {
	switch {
	case n.format == reference && capture:
		for i, p := range b.values {
			b.lanes[i*b.stride] = env.ToWire(*fieldAt[uint64](p, b.offset))
		}
	case n.format == reference:
		for i, p := range b.values {
			*fieldAt[uint64](p, b.offset) = env.FromWire(b.lanes[i*b.stride])
		}
	case capture:
		captureInts[T](n, env, b)
	default:
		applyInts[T](n, b)
	}
}

// near is Schema.Near for one number, given the lanes from its first on.
func (n *number) near(a, b []uint32) bool {
	adjacent := func(i int) bool {
		steps := int32((a[i]-b[i])<<n.scale.Shift) >> n.scale.Shift
		return steps >= -1 && steps <= 1
	}
	switch {
	case n.quantized():
		return adjacent(0)
	case n.format == smallestThree:
		return a[0] == b[0] && adjacent(1) && adjacent(2) && adjacent(3)
	case a[0] == b[0] && (!n.wide || a[1] == b[1]):
		return true
	case n.format != rawFloat:
		return false
	}
	x, y := n.rawFloatOf(a), n.rawFloatOf(b)
	switch {
	case n.scale.Turn > 0:
		return math.Abs(math.Remainder(x-y, n.scale.Turn)) <= n.scale.Step
	case n.scale.Step > 0:
		return math.Abs(x-y) <= n.scale.Step
	}
	return finite(x-y) && math.Abs(x-y) <= RoundingTolerance(max(math.Abs(x), math.Abs(y)), n.wide)
}

// RoundingTolerance returns how far two floats of some magnitude may differ through rounding alone, if they have no step.
// That is a part in 65,536, but at most 1/64, since a place far from the origin needs the same precision as any other.
// Only where the type's own values lie too far apart for that is it more: 8 to 16 of their gaps.
func RoundingTolerance(magnitude float64, double bool) float64 {
	gaps := magnitude * 0x1p-20
	if double {
		gaps = magnitude * 0x1p-49
	}
	return max(min(max(magnitude, 1)/(1<<16), 1.0/64), gaps)
}

// clampRange returns the bounds to which a number is clamped, which are infinite where it has none.
func (n *number) clampRange() (low, high float64) {
	low, high = math.Inf(-1), math.Inf(1)
	switch {
	case n.format == integer && n.clamps():
		low, high = float64(n.low), float64(n.high)
	case n.format == quantizedFloat, n.sanitized && n.class == Float:
		if n.min > -math.MaxFloat32 {
			low = n.min
		}
		if n.max < math.MaxFloat32 {
			high = n.max
		}
	}
	return low, high
}
