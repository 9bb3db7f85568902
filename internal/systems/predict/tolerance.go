package predict

import (
	"math"
	"reflect"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// WithinTolerance reports whether two values are the same within their component's tolerance.
func WithinTolerance(spec *plan.ComponentSpec, s *schema.Schema, a, b *schema.Value) bool {
	return firstDifference(spec, s, a, b) == nil
}

// firstDifference returns the first field that is out of tolerance, or nil.
func firstDifference(spec *plan.ComponentSpec, s *schema.Schema, a, b *schema.Value) *schema.Field {
	for i := range s.Fields() {
		if f := &s.Fields()[i]; !fieldWithin(f, spec.Tolerance, a, b) {
			return f
		}
	}
	return nil
}

// fieldWithin compares one field of two values. The tolerance applies to floats only.
func fieldWithin(f *schema.Field, tolerance float64, a, b *schema.Value) bool {
	switch f.Class {
	case schema.Discrete:
		x, y := f.Value(a), f.Value(b)
		if kind := x.Kind(); kind <= reflect.Uint64 || kind == reflect.String {
			return x.Equal(y)
		}
		return reflect.DeepEqual(x.Interface(), y.Interface())
	case schema.Quaternion:
		same, opposite := 0.0, 0.0 // q and -q are the same rotation
		for axis := range 4 {
			x, y := f.Float(a, axis), f.Float(b, axis)
			same, opposite = max(same, math.Abs(x-y)), max(opposite, math.Abs(x+y))
		}
		return min(same, opposite) <= tolerance
	}
	x, y := f.Float(a, 0), f.Float(b, 0)
	if f.Class == schema.Angle {
		return math.Abs(math.Remainder(x-y, f.Turn)) <= tolerance
	}
	return math.Abs(x-y) <= tolerance || math.Float64bits(x) == math.Float64bits(y)
}
