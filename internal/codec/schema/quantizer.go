package schema

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"reflect"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/quantize"
)

const (
	defaultAngleBits = 12
	defaultQuatBits  = 10
)

// method is how a number becomes lanes.
type method uint8

const (
	onGrid        method = iota // a float, as a count of steps from an origin
	onCircle                    // a float, as a count of steps that wraps
	floatBits                   // a float as it is: one lane, or two for a float64
	smallestThree               // a quaternion: which part is largest, and the others on a grid
	integer                     // an integer or bool: one lane, or two beyond 32 bits
	reference
)

// number is one entry of the table that drives capture and apply.
type number struct {
	name   string
	method method
	kind   reflect.Kind // of the integer, or of each float
	offset uintptr
	lane   int
	wide   bool // it takes two lanes

	// Floats. A guarded floatBits number keeps to [min, max] and is finite.
	min, max           float64
	origin, step, over float64 // over is 1/step
	bottom, top        float64 // what the lowest and highest step stand for
	turn               float64 // of an angle
	guarded            bool
	scale              *quantize.Scale

	// Steps on a grid, or an integer's range. Bounded is false where a type's own range applies.
	low, high int64
	bounded   bool
	shift     uint8 // 32 minus the bits of a number that wraps
}

func (c *compiler) addNumber(n number, lanes ...delta.Lane) {
	n.lane, n.scale = len(c.schema.lanes), n.newScale()
	c.schema.numbers = append(c.schema.numbers, n)
	c.schema.lanes = append(c.schema.lanes, lanes...)
}

func newNumber(at place, m method) number {
	return number{name: at.name, method: m, kind: at.typ.Kind(), offset: at.offset}
}

// laneFor returns a lane for values from low to high.
func laneFor(low, high int64) delta.Lane {
	return delta.Lane{Bits: uint8(min(32, max(1, bits.Len64(uint64(max(high, 0)-min(low, 0))))))}
}

func (c *compiler) addPlain(at place, t tag) {
	t.summed = false
	if at.typ == c.Reference {
		if f := c.add(at, t, "reference"); f != nil {
			c.addNumber(newNumber(at, reference), delta.Lane{Bits: 32, Enum: true})
			f.HasReferences = true
		}
	} else if c.add(at, t, "bool") != nil {
		n := newNumber(at, integer)
		n.kind, n.high, n.bounded = reflect.Uint8, 1, true
		c.addNumber(n, delta.Lane{Bits: 1, Enum: true})
	}
}

func (c *compiler) addInteger(at place, t tag) error {
	n := newNumber(at, integer)
	size, signed := at.typ.Bits(), n.kind <= reflect.Int64
	if n.kind == reflect.Int || n.kind == reflect.Uint {
		size = 64 // whatever this machine's, so that all machines agree
	}
	if t.bits > size {
		return fmt.Errorf("bits=%d is more than a %s holds", t.bits, at.typ)
	}
	if t.step > 0 || t.turn > 0 && (t.bits == 0 || t.bits == 32) {
		return errors.New("an integer takes min and max, bits, enum, or angle with bits up to 31; it has no step")
	}
	if t.turn > 0 && t.turn != 2*math.Pi && t.turn != math.Ldexp(1, t.bits) {
		return fmt.Errorf("an integer angle wraps at 2^bits, not at %g; use a float, or min and max", t.turn)
	}
	if t.hasMin && t.hasMax && math.Ceil(t.min) > t.max {
		return errors.New("the range holds no whole number; widen it")
	}
	width := cmp.Or(t.bits, size)
	if signed && t.turn == 0 {
		n.low, n.high = -1<<(width-1), 1<<(width-1)-1
	} else {
		n.high = 1<<min(width, 63) - 1
	}
	for _, end := range []struct {
		given bool
		value float64
		bound *int64
	}{{t.hasMin, math.Ceil(t.min), &n.low}, {t.hasMax, math.Floor(t.max), &n.high}} {
		if !end.given {
			continue
		}
		if end.value < float64(n.low) || end.value > float64(n.high) || math.Abs(end.value) > 1<<53 {
			return fmt.Errorf("the range reaches %g, which a %s of %d bits cannot hold; narrow it", end.value, at.typ, width)
		}
		*end.bound = int64(end.value)
	}
	encoding := fmt.Sprintf("%s min=%d max=%d", n.kind, n.low, n.high)
	n.bounded = (t.hasMin || t.hasMax || t.bits > 0) && (!c.Exact || c.Untrusted)
	n.wide = size == 64 && (!n.bounded || n.low < math.MinInt32 || n.high > math.MaxInt32)
	lane := laneFor(n.low, n.high)
	if n.kind == reflect.Int {
		n.low, n.high = max(n.low, math.MinInt), min(n.high, math.MaxInt) // narrower on a 32-bit machine
	}
	if lane.Enum = t.enum; t.enum {
		encoding += " enum"
	}
	if t.turn > 0 {
		encoding += " angle"
		if n.bounded {
			n.shift, n.wide, lane.Wraps = uint8(32-t.bits), false, true
		}
	}
	switch {
	case c.add(at, t, encoding) == nil:
	case n.wide:
		c.addNumber(n, lane, delta.Lane{Bits: 32})
	default:
		c.addNumber(n, lane)
	}
	return nil
}

func (c *compiler) addFloat(at place, t tag) error {
	n := newNumber(at, floatBits)
	n.min, n.max = -math.MaxFloat64, math.MaxFloat64
	if n.kind == reflect.Float32 {
		n.min, n.max = -math.MaxFloat32, math.MaxFloat32
	}
	if t.enum {
		t.precision = precision{} // meant for the integers beside it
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
		n.method, n.step, n.shift = onCircle, math.Ldexp(t.turn, -width), uint8(32-width)
		n.turn, n.low, n.high = t.turn, -1<<(width-1), 1<<(width-1)-1
		n.bottom, n.top = float64(n.low)*n.step, float64(n.high)*n.step
		class, lane = Angle, delta.Lane{Bits: uint8(width), Wraps: true}
		encoding += fmt.Sprintf(" angle=%g bits=%d", t.turn, width)
	case t.step > 0 || t.bits > 0:
		if err := n.layGrid(t.precision); err != nil {
			return err
		}
		lane = laneFor(n.low, n.high)
		encoding += fmt.Sprintf(" min=%g max=%g step=%g", n.min, n.max, n.step)
	case t.hasMin || t.hasMax:
		n.guarded = !c.Exact
		encoding += fmt.Sprintf(" min=%g max=%g", n.min, n.max)
	}
	f := c.add(at, t, encoding)
	if f == nil {
		return nil
	}
	f.Class, f.Turn, f.Step, f.Origin, f.Double = class, t.turn, n.step, n.origin, n.kind == reflect.Float64
	if n.over = 1 / n.step; c.Exact || n.method == floatBits {
		c.addFloatBits(n)
	} else {
		c.addNumber(n, lane)
	}
	return nil
}

func (c *compiler) addFloatBits(n number) {
	n.method, n.guarded, n.wide = floatBits, n.guarded || c.Untrusted, n.kind == reflect.Float64
	if n.wide {
		c.addNumber(n, delta.Lane{Bits: 32}, delta.Lane{Bits: 32})
	} else {
		c.addNumber(n, delta.Lane{Bits: 32})
	}
}

// layGrid spaces the values that a float may take. Zero is one of them wherever
// it can be, so that what is at rest reads as at rest.
func (n *number) layGrid(p precision) error {
	n.method, n.step = onGrid, p.step
	switch {
	case p.bits > 0 && (!p.hasMin || !p.hasMax || p.min == p.max):
		return errors.New("bits needs a range; add min and max, or use step")
	case p.bits > 1 && p.min == -p.max:
		n.step = p.max / (math.Ldexp(1, p.bits-1) - 1)
	case p.bits > 0:
		n.origin, n.step = p.min, (p.max-p.min)/(math.Ldexp(1, p.bits)-1)
	case p.hasMin && p.min > 0:
		n.origin = p.min
	case p.hasMax && p.max < 0:
		n.origin = p.max
	}
	if !p.hasMin {
		n.min = n.origin + math.MinInt32*n.step
	}
	if !p.hasMax {
		n.max = n.origin + math.MaxInt32*n.step
	}
	const slack = 1e-4 // of a step, for a bound that is on the grid but for rounding
	low, high := math.Ceil((n.min-n.origin)/n.step-slack), math.Floor((n.max-n.origin)/n.step+slack)
	if !(low >= math.MinInt32 && high <= math.MaxInt32) { // NaN included
		return errors.New("the range holds more than 2^31 steps on one side; use a larger step or fewer bits, or neither for a lossless float")
	}
	end := func(steps, bound float64) float64 {
		if v := n.origin + float64(steps*n.step); math.Abs(v-bound) > 2*slack*n.step {
			return v
		}
		return bound // exactly, so that no value is decoded out of its range
	}
	n.low, n.high, n.bottom, n.top = int64(low), int64(high), end(low, n.min), end(high, n.max)
	return nil
}
