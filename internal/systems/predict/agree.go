package predict

import (
	"math"
	"reflect"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// WithinTolerance reports whether two values are the same within their part's tolerance.
func WithinTolerance(p *plan.ComponentSpec, s *schema.Schema, a, b *schema.Value) bool {
	return differ(p, s, a, b) == nil
}

// differ returns the first field in which two values do not agree, or nil.
func differ(p *plan.ComponentSpec, s *schema.Schema, a, b *schema.Value) *schema.Field {
	for i := range s.Fields() {
		if f := &s.Fields()[i]; !agree(f, p.Tolerance, a, b) {
			return f
		}
	}
	return nil
}

func agree(f *schema.Field, tolerance float64, a, b *schema.Value) bool {
	switch f.Class {
	case schema.Discrete:
		x, y := f.Value(a), f.Value(b)
		if kind := x.Kind(); kind <= reflect.Uint64 || kind == reflect.String {
			return x.Equal(y)
		}
		return reflect.DeepEqual(x.Interface(), y.Interface())
	case schema.Quaternion:
		same, opposite := 0.0, 0.0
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
