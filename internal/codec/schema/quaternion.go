package schema

import (
	"cmp"
	"fmt"
	"math"
	"reflect"

	"github.com/oyako-net/oyako/internal/codec/delta"
)

// quaternionPart returns the type of t's floats if it is four of one type, else nil.
func quaternionPart(t reflect.Type) reflect.Type {
	var part reflect.Type
	switch {
	case t.Kind() == reflect.Array && t.Len() == 4:
		part = t.Elem()
	case t.Kind() == reflect.Struct && t.NumField() == 4:
		part = t.Field(0).Type
		for f := range t.Fields() {
			if f.Type != part {
				return nil
			}
		}
	}
	if part == nil || part.Kind() != reflect.Float32 && part.Kind() != reflect.Float64 {
		return nil
	}
	return part
}

func isQuaternion(t reflect.Type) bool { return quaternionPart(t) != nil }

func holdsQuaternions(t reflect.Type) bool {
	return isQuaternion(t) || t.Kind() == reflect.Array && holdsQuaternions(t.Elem())
}

func (c *compiler) addQuaternion(at place, t tag) {
	part, width := quaternionPart(at.typ), max(2, cmp.Or(t.bits, defaultQuatBits))
	t.summed = false
	f := c.add(at, t, fmt.Sprintf("%s quat bits=%d", part.Kind(), width))
	if f == nil {
		return
	}
	f.Class, f.Double = Quaternion, part.Kind() == reflect.Float64

	// No part but the largest can exceed 1/√2.
	n := newNumber(at, smallestThree)
	n.kind, n.high, n.min, n.max = part.Kind(), 1<<(width-1)-1, -2, 2
	n.step = math.Sqrt2 / 2 / float64(n.high)
	n.over = 1 / n.step
	if !c.Exact {
		lane := laneFor(-n.high, n.high)
		c.addNumber(n, delta.Lane{Bits: 2, Enum: true}, lane, lane, lane)
		return
	}
	for range 4 {
		c.addFloatBits(n)
		n.offset += part.Size()
	}
}

func captureQuaternions[T anyFloat](n *number, env *Env, c *column) {
	for i, p := range c.values {
		q, lanes := fieldAt[[4]T](p, c.offset), c.lanes[i*c.stride:][:4]
		largest, square := 3, 0.0
		for k, v := range q {
			square += float64(v) * float64(v)
			if math.Abs(float64(v)) > math.Abs(float64(q[largest])) {
				largest = k
			}
		}
		if square == 0 || !finite(square) {
			if square != 0 {
				countNotFinite(env, n.name)
			}
			clear(lanes)
			continue
		}
		// q and -q are one rotation, so the part left out can be taken as positive.
		scale := math.Copysign(n.over/math.Sqrt(square), float64(q[largest]))
		lanes[0] = uint32(3 - largest)
		for k := 1; k < 4; k++ {
			lanes[k] = round(float64(q[(largest+k)%4]) * scale)
		}
	}
}

func applyQuaternions[T anyFloat](n *number, c *column) {
	for i, p := range c.values {
		q, lanes := fieldAt[[4]T](p, c.offset), c.lanes[i*c.stride:][:4]
		largest, rest := 3-int(lanes[0]&3), 1.0
		for k := 1; k < 4; k++ {
			v := float64(min(max(int64(int32(lanes[k])), -n.high), n.high)) * n.step
			q[(largest+k)%4] = T(v)
			rest -= float64(v * v)
		}
		if q[largest] = T(math.Sqrt(max(rest, 0))); rest < 0 {
			// Coarse steps, or a lying sender, made the three too long.
			for k := range q {
				q[k] /= T(math.Sqrt(1 - rest))
			}
		}
	}
}
