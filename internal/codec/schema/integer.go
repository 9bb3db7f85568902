package schema

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"

	"github.com/oyako-net/oyako/internal/codec/delta"
)

type anyInt interface {
	int | int8 | int16 | int32 | int64 | uint | uint8 | uint16 | uint32 | uint64
}

func (c *compiler) addReference(at location, t tag) {
	if f := c.addField(at, t, "reference"); f != nil {
		c.addNumber(newNumber(at, reference), delta.Lane{Bits: 32, Enum: true})
		f.HasReferences = true
	}
}

// addBool adds a bool as a byte from 0 to 1.
func (c *compiler) addBool(at location, t tag) {
	if c.addField(at, t, "bool") != nil {
		n := newNumber(at, integer)
		n.kind, n.high, n.bounded = reflect.Uint8, 1, true
		c.addNumber(n, delta.Lane{Bits: 1, Enum: true})
	}
}

func (c *compiler) addInteger(at location, t tag) error {
	n := newNumber(at, integer)
	size, signed := at.typ.Bits(), n.kind <= reflect.Int64
	if n.kind == reflect.Int || n.kind == reflect.Uint {
		size = 64 // on a 32-bit machine too, so that all machines agree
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
	switch n.kind { // these two are narrower on a 32-bit machine
	case reflect.Int:
		n.low, n.high = int64(nearest[int](n.low)), int64(nearest[int](n.high))
	case reflect.Uint:
		n.low, n.high = int64(nearest[uint](n.low)), int64(nearest[uint](n.high))
	}
	if t.enum {
		lane.Enum = true
		encoding += " enum"
	}
	if t.turn > 0 {
		encoding += " angle"
		if n.bounded {
			n.shift, n.wide, lane.Wraps = uint8(32-t.bits), false, true
		}
	}
	if c.addField(at, t, encoding) != nil {
		c.addNumber(n, lane)
	}
	return nil
}

// nearest converts the 64 bits of a number to its type. An int or a uint of a 32-bit machine gets the nearest value that it holds.
func nearest[T anyInt](v int64) T {
	switch unsigned := ^T(0) > 0; {
	case int64(T(v)) == v:
		return T(v)
	case unsigned:
		return ^T(0)
	}
	return T(min(max(v, math.MinInt), math.MaxInt))
}

// clamps reports whether an integer is kept to its range by clamping, rather than by wrapping or not at all.
func (n *number) clamps() bool { return n.bounded && n.shift == 0 }

func captureInts[T anyInt](n *number, env *Env, b *fieldBatch) {
	low, high, shift, clamps := T(n.low), T(n.high), n.shift&31, n.clamps()
	lanes, offset, values := b.unchecked(), b.offset, b.values
	i := 0
	if !n.wide {
		// This loop has no calls, so it stays in registers. From the first value out of range on, the next loop takes over.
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
			b.lanes[i*b.stride+1] = uint32((int64(v) - int64(int32(v))) >> 32)
		}
	}
}

func applyInts[T anyInt](n *number, b *fieldBatch) {
	low, high := T(n.low), T(n.high)
	lanes, offset := b.unchecked(), b.offset
	switch {
	case n.wide:
		for i, p := range b.values {
			v := nearest[T](int64(int32(*lanes.at(i))) + int64(b.lanes[i*b.stride+1])<<32)
			if n.clamps() {
				v = min(max(v, low), high)
			}
			*fieldAt[T](p, offset) = v
		}
	case n.clamps():
		// In 64 bits the compiler clamps without branches, which it does not for bytes.
		low, high := n.low, n.high
		for i, p := range b.values {
			*fieldAt[T](p, offset) = T(min(max(int64(T(int32(*lanes.at(i)))), low), high))
		}
	default:
		// An angle's high is the mask of its bits. Any other integer keeps them all.
		if n.shift == 0 {
			high = ^T(0)
		}
		for i, p := range b.values {
			*fieldAt[T](p, offset) = T(int32(*lanes.at(i))) & high
		}
	}
}
