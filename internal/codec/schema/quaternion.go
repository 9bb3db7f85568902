package schema

import (
	"cmp"
	"fmt"
	"math"
	"reflect"

	"github.com/oyako-net/oyako/internal/codec/delta"
)

const defaultQuatBits = 10

// quaternionFloatType returns the type of t's floats if it is four of one type, else nil.
func quaternionFloatType(t reflect.Type) reflect.Type {
	var float reflect.Type
	switch {
	case t.Kind() == reflect.Array && t.Len() == 4:
		float = t.Elem()
	case t.Kind() == reflect.Struct && t.NumField() == 4:
		float = t.Field(0).Type
		for f := range t.Fields() {
			if f.Type != float {
				return nil
			}
		}
	}
	if float == nil || float.Kind() != reflect.Float32 && float.Kind() != reflect.Float64 {
		return nil
	}
	return float
}

func isQuaternion(t reflect.Type) bool { return quaternionFloatType(t) != nil }

func holdsQuaternions(t reflect.Type) bool {
	return isQuaternion(t) || t.Kind() == reflect.Array && holdsQuaternions(t.Elem())
}

func (c *compiler) addQuaternion(at location, t tag) {
	float, width := quaternionFloatType(at.typ), max(2, cmp.Or(t.bits, defaultQuatBits))
	t.summed = false
	f := c.addField(at, t, fmt.Sprintf("%s quat bits=%d", float.Kind(), width))
	if f == nil {
		return
	}
	f.Class, f.Double = Quaternion, float.Kind() == reflect.Float64

	// No float but the largest can exceed 1/√2.
	n := newNumber(at, smallestThree)
	n.kind, n.high = float.Kind(), 1<<(width-1)-1
	n.min, n.max = -2, 2 // for when it is Exact and Untrusted
	n.scale.Step = math.Sqrt2 / 2 / float64(n.high)
	n.scale.InvStep = 1 / n.scale.Step
	if !c.Exact {
		lane := laneFor(-n.high, n.high)
		c.addNumber(n, delta.Lane{Bits: 2, Enum: true}, lane, lane, lane)
		return
	}
	for range 4 {
		c.addRawFloat(n)
		n.offset += float.Size()
	}
}

func captureQuaternions[T anyFloat](n *number, env *Env, b *fieldBatch) {
	for i, p := range b.values {
		q, lanes := fieldAt[[4]T](p, b.offset), b.lanes[i*b.stride:][:4]
		x, y, z, w := float64(q[0]), float64(q[1]), float64(q[2]), float64(q[3])
		lengthSquared := float64(x*x) + float64(y*y) + float64(z*z) + float64(w*w) // the conversions forbid a fused multiply-add
		if lengthSquared == 0 || !finite(lengthSquared) {
			if lengthSquared != 0 {
				countNotFinite(env, n.name)
			}
			clear(lanes)
			continue
		}
		largest := largestOf(x, y, z, w)
		// q and -q are one rotation, so the float that is left out can be taken as positive.
		scale := math.Copysign(n.scale.InvStep/math.Sqrt(lengthSquared), float64(q[largest]))
		lanes[0] = uint32(3 - largest)
		lanes[1] = round(float64(q[(largest+1)%4]) * scale)
		lanes[2] = round(float64(q[(largest+2)%4]) * scale)
		lanes[3] = round(float64(q[(largest+3)%4]) * scale)
	}
}

// largestOf returns the index of the finite float of the greatest magnitude. A tie goes to w, or else to the first.
// It has no branches, as they could not be predicted from one value to the next.
func largestOf(x, y, z, w float64) uint {
	magnitude := func(v float64) uint64 { return math.Float64bits(v) &^ (1 << 63) }
	isBelow := func(a, b uint64) uint { return uint((a - b) >> 63) }
	mx, my, mz, mw := magnitude(x), magnitude(y), magnitude(z), magnitude(w)
	most := max(mx, my, mz, mw)
	first := isBelow(mx, most) * (1 + isBelow(my, most))
	return (first | (isBelow(mw, most) - 1)) % 4
}

func applyQuaternions[T anyFloat](n *number, b *fieldBatch) {
	for i, p := range b.values {
		setQuaternion(n, fieldAt[[4]T](p, b.offset), b.lanes[i*b.stride:])
	}
}

func setQuaternion[T anyFloat](n *number, q *[4]T, lanes []uint32) {
	high, step := n.high, n.scale.Step
	floatOf := func(lane uint32) float64 { return float64(min(max(int64(int32(lane)), -high), high)) * step }
	c, b, a := floatOf(lanes[3]), floatOf(lanes[2]), floatOf(lanes[1])
	largest := 3 - lanes[0]%4
	largestSquared := 1 - float64(a*a) - float64(b*b) - float64(c*c)
	q[(largest+1)%4], q[(largest+2)%4], q[(largest+3)%4] = T(a), T(b), T(c)
	if largestSquared >= 0 {
		q[largest] = T(math.Sqrt(largestSquared))
		return
	}
	// Coarse steps, or a hostile sender, made the three too long.
	q[largest] = 0
	for k := range q {
		q[k] /= T(math.Sqrt(1 - largestSquared))
	}
}
