package schema

import (
	"math"
	"reflect"

	"github.com/oyako-net/oyako/internal/codec/quantize"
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
	switch {
	case n.class == Quaternion:
		blendQuaternions[T](n, b)
	case n.quantized():
		blendQuantized[T](n, b)
	default:
		blendRawFloats[T](n, b)
	}
}

func blendQuantized[T anyFloat](n *number, b *blendBatch) {
	done := 0
	if len(b.values) >= quantize.Width {
		done = runBlendKernels[T](n, b)
	}
	for i := done; i < len(b.values); i++ {
		from, to := n.scale.Float(b.from[i*b.stride]), n.scale.Float(b.to[i*b.stride])
		*fieldAt[T](b.values[i], n.offset) = T(n.between(from, to, float64(b.fractions[i])))
	}
}

// runBlendKernels lets the kernels do what they can of a batch, and returns how many values that was.
func runBlendKernels[T anyFloat](n *number, b *blendBatch) int {
	last := (len(b.values) - 1) * b.stride
	_, _ = b.from[last], b.to[last] // the kernels check no bounds
	var q quantize.Batch
	q.Values, q.Offset, q.Scale = rawPointers(b.values), n.offset, &n.scale
	q.Lanes, q.To, q.Stride = &b.from[0], &b.to[0], 4*uintptr(b.stride)
	q.Fractions = &b.fractions[0]
	return quantize.Blend[T](&q)
}

func blendRawFloats[T anyFloat](n *number, b *blendBatch) {
	for i, p := range b.values {
		from, to := n.rawFloatOf(b.from[i*b.stride:]), n.rawFloatOf(b.to[i*b.stride:])
		if n.sanitized {
			from, to = n.nearestInRange(from), n.nearestInRange(to)
		}
		*fieldAt[T](p, n.offset) = T(n.between(from, to, float64(b.fractions[i])))
	}
}

// between returns the float that lies a fraction of the way between two.
func (n *number) between(from, to, fraction float64) float64 {
	change := float64(n.wrapAngle(to-from) * fraction) // the conversion forbids a fused multiply-add
	if change == 0 || !finite(change) {
		return from
	}
	return n.wrapAngle(from + change)
}

// wrapAngle brings an angle to within half a turn of 0. It returns any other float as it is.
func (n *number) wrapAngle(v float64) float64 {
	if n.scale.Turn > 0 && math.Abs(v) > n.scale.Turn/2 {
		return math.Remainder(v, n.scale.Turn)
	}
	return v
}
