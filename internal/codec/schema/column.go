package schema

import (
	"math"
	"reflect"

	"github.com/oyako-net/oyako/internal/codec/quantize"
)

// column is one field of many values, beside the lanes that it maps to. Going a
// field at a time pays for the choice of method once, not once a value.
type column struct {
	values []*Value
	offset uintptr
	lanes  []uint32
	stride int
}

type (
	anyFloat interface{ float32 | float64 }
	anyInt   interface {
		int | int8 | int16 | int32 | int64 | uint | uint8 | uint16 | uint32 | uint64
	}
)

func (n *number) move(env *Env, c *column, capture bool) {
	switch n.kind {
	case reflect.Float32:
		moveFloats[float32](n, env, c, capture)
	case reflect.Float64:
		moveFloats[float64](n, env, c, capture)
	case reflect.Int:
		moveInts[int](n, env, c, capture)
	case reflect.Int8:
		moveInts[int8](n, env, c, capture)
	case reflect.Int16:
		moveInts[int16](n, env, c, capture)
	case reflect.Int32:
		moveInts[int32](n, env, c, capture)
	case reflect.Int64:
		moveInts[int64](n, env, c, capture)
	case reflect.Uint:
		moveInts[uint](n, env, c, capture)
	case reflect.Uint8:
		moveInts[uint8](n, env, c, capture)
	case reflect.Uint16:
		moveInts[uint16](n, env, c, capture)
	case reflect.Uint32:
		moveInts[uint32](n, env, c, capture)
	default:
		moveInts[uint64](n, env, c, capture)
	}
}

func moveFloats[T anyFloat](n *number, env *Env, c *column, capture bool) {
	if n.scale != nil && len(c.values) >= quantize.Width {
		done := vectorize[T](n, c, capture)
		if done == len(c.values) {
			return
		}
		c = &column{c.values[done:], c.offset, c.lanes[done*c.stride:], c.stride}
	}
	switch {
	case n.method == onGrid && capture:
		captureGrid[T](n, env, c)
	case n.method == onCircle && capture:
		captureCircle[T](n, env, c)
	case n.method == onGrid, n.method == onCircle:
		applySteps[T](n, c)
	case n.method == floatBits && capture:
		captureBits[T](n, env, c)
	case n.method == floatBits:
		applyBits[T](n, env, c)
	case capture:
		captureQuaternions[T](n, env, c)
	default:
		applyQuaternions[T](n, c)
	}
}

// vectorize lets the kernels do what they can of a column, and returns how many values that was.
func vectorize[T anyFloat](n *number, c *column, capture bool) int {
	var q quantize.Column
	q.Values, q.Offset, q.Lanes, q.Stride, q.Scale = rawPointers(c.values), c.offset, &c.lanes[0], 4*uintptr(c.stride), n.scale
	if capture {
		return quantize.Capture[T](&q)
	}
	return quantize.Apply[T](&q)
}

// newScale describes a float on a grid or a circle to the kernels. It returns nil for any other number.
func (n *number) newScale() *quantize.Scale {
	s := &quantize.Scale{Origin: n.origin, Step: n.step, Over: n.over, Low: float64(n.low), High: float64(n.high), Bottom: n.bottom, Top: n.top}
	switch n.method {
	case onGrid:
		s.Least, s.Most = s.Low, s.High
	case onCircle:
		s.Least, s.Most, s.Shift = math.MinInt32, math.MaxInt32, uint64(n.shift&31)
	default:
		return nil
	}
	return s
}

// round returns the integer nearest to x, modulo 2^32: the sum has no room for a fraction.
func round(x float64) uint32 { return uint32(math.Float64bits(x + 0x1.8p52)) }

func captureGrid[T anyFloat](n *number, env *Env, c *column) {
	origin, over, low, high := n.origin, n.over, float64(n.low), float64(n.high)
	lanes, offset := c.unchecked(), c.offset
	for i, p := range c.values {
		v := float64(*fieldAt[T](p, offset))
		x := float64((v - origin) * over) // the conversion forbids fusing, which differs between machines
		if !(x >= low && x <= high) {
			x = min(max((n.guard(env, v)-origin)*over, low), high)
		}
		*lanes.at(i) = round(x)
	}
}

func captureCircle[T anyFloat](n *number, env *Env, c *column) {
	over, shift := n.over, n.shift&31
	lanes, offset := c.unchecked(), c.offset
	for i, p := range c.values {
		x := float64(float64(*fieldAt[T](p, offset)) * over)
		if !finite(x) {
			countNotFinite(env, n.name)
			x = 0
		}
		*lanes.at(i) = uint32(int32(round(x)<<shift) >> shift)
	}
}

func applySteps[T anyFloat](n *number, c *column) {
	origin, step, low, high := n.origin, n.step, int32(n.low), int32(n.high)
	lanes, offset := c.unchecked(), c.offset
	for i, p := range c.values {
		steps := int32(*lanes.at(i))
		v := origin + float64(float64(steps)*step)
		if steps <= low {
			v = n.bottom
		} else if steps >= high {
			v = n.top
		}
		*fieldAt[T](p, offset) = T(v)
	}
}

// guard returns v, or the value in range that stands for it, and counts the fault.
func (n *number) guard(env *Env, v float64) float64 {
	switch {
	case !finite(v):
		countNotFinite(env, n.name)
		if math.IsNaN(v) {
			v = 0
		}
	case v >= n.min && v <= n.max:
	case n.kind == reflect.Float32 && float32(v) >= float32(n.min) && float32(v) <= float32(n.max):
		return v // as near to the bound as the type gets
	default:
		countClamped(env, n.name)
	}
	return min(max(v, n.min), n.max)
}

func captureBits[T anyFloat](n *number, env *Env, c *column) {
	for i, p := range c.values {
		v, lanes := *fieldAt[T](p, c.offset), c.lanes[i*c.stride:]
		if n.guarded {
			v = T(n.guard(env, float64(v)))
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

func (n *number) fromBits(lanes []uint32) float64 {
	if n.wide {
		return math.Float64frombits(uint64(lanes[0])<<32 | uint64(lanes[1]))
	}
	return float64(math.Float32frombits(lanes[0]))
}

func applyBits[T anyFloat](n *number, env *Env, c *column) {
	for i, p := range c.values {
		v := n.fromBits(c.lanes[i*c.stride:])
		if n.guarded {
			v = n.guard(env, v)
		}
		*fieldAt[T](p, c.offset) = T(v)
	}
}

func moveInts[T anyInt](n *number, env *Env, c *column, capture bool) {
	switch {
	case n.method == reference && capture:
		for i, p := range c.values {
			c.lanes[i*c.stride] = env.ToWire(*fieldAt[uint64](p, c.offset))
		}
	case n.method == reference:
		for i, p := range c.values {
			*fieldAt[uint64](p, c.offset) = env.FromWire(c.lanes[i*c.stride])
		}
	case capture:
		captureInts[T](n, env, c)
	default:
		applyInts[T](n, c)
	}
}

// clamps reports whether an integer keeps to its range by stopping at the ends.
func (n *number) clamps() bool { return n.bounded && n.shift == 0 }

func captureInts[T anyInt](n *number, env *Env, c *column) {
	low, high, shift, clamps := T(n.low), T(n.high), n.shift&31, n.clamps()
	lanes, offset, values, i := c.unchecked(), c.offset, c.values, 0
	if !n.wide {
		// A loop without calls keeps to registers. It leaves a value out of range to the next.
		for ; i < len(values); i++ {
			v := *fieldAt[T](values[i], offset)
			if clamps && (v < low || v > high) {
				break
			}
			*lanes.at(i) = uint32(int32(uint32(v)<<shift) >> shift)
		}
	}
	for ; i < len(values); i++ {
		v := *fieldAt[T](values[i], offset)
		if clamps && (v < low || v > high) {
			countClamped(env, n.name)
			v = min(max(v, low), high)
		}
		*lanes.at(i) = uint32(int32(uint32(v)<<shift) >> shift)
		if n.wide {
			// The upper lane is 0 for every value that fits an int32, negative ones too.
			c.lanes[i*c.stride+1] = uint32((int64(v) - int64(int32(v))) >> 32)
		}
	}
}

func applyInts[T anyInt](n *number, c *column) {
	low, high := T(n.low), T(n.high)
	lanes, offset := c.unchecked(), c.offset
	switch {
	case n.wide:
		for i, p := range c.values {
			v := T(int64(int32(*lanes.at(i))) + int64(c.lanes[i*c.stride+1])<<32)
			if n.clamps() {
				v = min(max(v, low), high)
			}
			*fieldAt[T](p, offset) = v
		}
	case n.clamps():
		for i, p := range c.values {
			*fieldAt[T](p, offset) = min(max(T(int32(*lanes.at(i))), low), high)
		}
	default:
		if n.shift == 0 {
			high = ^T(0)
		}
		for i, p := range c.values {
			*fieldAt[T](p, offset) = T(int32(*lanes.at(i))) & high
		}
	}
}
