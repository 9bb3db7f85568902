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
		largest, lengthSquared := 3, 0.0
		for k, v := range q {
			lengthSquared += float64(v) * float64(v)
			if math.Abs(float64(v)) > math.Abs(float64(q[largest])) {
				largest = k
			}
		}
		if lengthSquared == 0 || !finite(lengthSquared) {
			if lengthSquared != 0 {
				countNotFinite(env, n.name)
			}
			clear(lanes)
			continue
		}
		// q and -q are one rotation, so the float that is left out can be taken as positive.
		scale := math.Copysign(n.scale.InvStep/math.Sqrt(lengthSquared), float64(q[largest]))
		lanes[0] = uint32(3 - largest)
		for k := 1; k < 4; k++ {
			lanes[k] = round(float64(q[(largest+k)%4]) * scale)
		}
	}
}

func applyQuaternions[T anyFloat](n *number, b *fieldBatch) {
	for i, p := range b.values {
		setQuaternion(n, fieldAt[[4]T](p, b.offset), b.lanes[i*b.stride:])
	}
}

func setQuaternion[T anyFloat](n *number, q *[4]T, lanes []uint32) {
	largest, largestSquared := 3-int(lanes[0]&3), 1.0
	for k := 1; k < 4; k++ {
		v := float64(min(max(int64(int32(lanes[k])), -n.high), n.high)) * n.scale.Step
		q[(largest+k)%4] = T(v)
		largestSquared -= float64(v * v)
	}
	q[largest] = T(math.Sqrt(max(largestSquared, 0)))
	if largestSquared < 0 {
		// Coarse steps, or a hostile sender, made the three too long.
		for k := range q {
			q[k] /= T(math.Sqrt(1 - largestSquared))
		}
	}
}
