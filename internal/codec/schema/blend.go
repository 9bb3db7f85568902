package schema

import (
	"math"
	"reflect"
)

// BlendLanes writes the floats of many values, each a fraction of the way between two rows. Value i lies fractions[i],
// from 0 to 1, of the way from from[i*stride:] to to[i*stride:]. [Discrete] fields are left alone.
//
// A Float goes straight, an Angle by the shorter arc and a Quaternion by the shorter way on the sphere.
// A field gets exactly what [Schema.ApplyLanes] writes for from if the fraction is 0, if its lanes are
// the same in both rows, or if the difference between them is not finite.
func (s *Schema) BlendLanes(values []*Value, from, to []uint32, stride int, fractions []float32) {
	if len(values) == 0 || len(s.lanes) == 0 {
		return
	}
	b := blendBatch{values: values, stride: stride, fractions: fractions[:len(values)]}
	for i := 0; i < len(s.numbers); i++ {
		n := &s.numbers[i]
		if n.class == Discrete {
			continue
		}
		b.from, b.to = from[n.lane:], to[n.lane:]
		if n.kind == reflect.Float32 {
			blendFloats[float32](n, &b)
		} else {
			blendFloats[float64](n, &b)
		}
		if n.class == Quaternion && n.format == rawFloat {
			i += 3 // its other floats are done too
		}
	}
}

// blendBatch is one field of many values, and the lanes that they lie between.
type blendBatch struct {
	values    []*Value
	from, to  []uint32 // the lanes of value i start at i*stride
	stride    int
	fractions []float32 // one for each value
}

func blendFloats[T anyFloat](n *number, b *blendBatch) {
	for i, p := range b.values {
		from, to, fraction := b.from[i*b.stride:], b.to[i*b.stride:], float64(b.fractions[i])
		if n.class != Quaternion {
			*fieldAt[T](p, n.offset) = T(n.between(n.floatOf(from), n.floatOf(to), fraction))
			continue
		}
		q := fieldAt[[4]T](p, n.offset)
		*q = quaternionOf[T](n, from)
		if end := quaternionOf[T](n, to); fraction != 0 && end != *q {
			slerp(q, &end, fraction)
		}
	}
}

// floatOf returns the float that applying a number's lanes writes.
func (n *number) floatOf(lanes []uint32) float64 {
	if n.format == rawFloat {
		v := n.rawFloatOf(lanes)
		if !n.sanitized {
			return v
		}
		if math.IsNaN(v) {
			v = 0
		}
		return min(max(v, n.min), n.max)
	}
	switch steps := float64(int32(lanes[0])); {
	case steps <= n.scale.Low:
		return n.scale.LowValue
	case steps >= n.scale.High:
		return n.scale.HighValue
	default:
		return n.scale.Origin + float64(steps*n.scale.Step)
	}
}

// between returns the float that lies a fraction of the way between two.
func (n *number) between(from, to, fraction float64) float64 {
	difference := to - from
	if difference == 0 || fraction == 0 || !finite(difference) {
		return from
	}
	return n.wrap(from + n.wrap(difference)*fraction)
}

// wrap brings an angle to within half a turn of 0. It returns any other float as it is.
func (n *number) wrap(v float64) float64 {
	if n.turn > 0 && math.Abs(v) > n.turn/2 {
		return math.Remainder(v, n.turn)
	}
	return v
}

// quaternionOf returns the quaternion that applying a field's lanes writes. n is the field's first number.
func quaternionOf[T anyFloat](n *number, lanes []uint32) (q [4]T) {
	if n.format == smallestThree {
		setQuaternion(n, &q, lanes)
		return q
	}
	for k := range q {
		if n.wide {
			q[k] = T(n.floatOf(lanes[2*k:]))
		} else {
			q[k] = T(n.floatOf(lanes[k:]))
		}
	}
	return q
}

// slerp moves q a fraction of the way to another quaternion, by the shorter way on the sphere.
func slerp[T anyFloat](q, to *[4]T, fraction float64) {
	cos := 0.0
	for k := range q {
		cos += float64(q[k]) * float64(to[k])
	}
	if !finite(cos) {
		return
	}
	a, b := 1-fraction, fraction
	if angle := math.Acos(min(math.Abs(cos), 1)); angle > 1e-3 {
		a, b = math.Sin(a*angle), math.Sin(b*angle)
	}
	var sum [4]float64
	lengthSquared := 0.0
	for k := range q {
		sum[k] = a*float64(q[k]) + math.Copysign(b, cos)*float64(to[k])
		lengthSquared += sum[k] * sum[k]
	}
	if lengthSquared > 0 {
		for k := range q {
			q[k] = T(sum[k] / math.Sqrt(lengthSquared))
		}
	}
}
