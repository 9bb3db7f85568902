package interp

import (
	"math"
	"slices"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// vector holds a component's floats, in the order of its spec's Floats.
type vector []float64

func (v vector) read(floats []plan.Float, value *schema.Value) {
	for i, f := range floats {
		v[i] = f.Get(value)
	}
}

// write leaves alone the fields that the role is not sent.
func (v vector) write(floats []plan.Float, value *schema.Value, role plan.Role) {
	for i, f := range floats {
		if role.Receives(f.Audience) {
			f.Set(value, v[i])
		}
	}
}

func (v vector) in(r plan.FloatRange) vector { return v[r.From:r.To] }

func isFinite(x float64) bool { return x-x == 0 }

func (v vector) length() float64 { return math.Sqrt(v.dot(v)) }

func (v vector) dot(o vector) (sum float64) {
	for i := range v {
		sum += v[i] * o[i]
	}
	return sum
}

func (v vector) distance(o vector) (sum float64) {
	for i := range v {
		sum += (v[i] - o[i]) * (v[i] - o[i])
	}
	return math.Sqrt(sum)
}

func (v vector) scale(k float64) {
	for i := range v {
		v[i] *= k
	}
}

// addDifference adds a - b, by the shortest way for angles and quaternions. A difference that is not finite adds nothing.
func (v vector) addDifference(floats []plan.Float, a, b vector) {
	sign := 1.0
	for i, f := range floats {
		if f.Class != schema.Quaternion {
			sign = 1
		} else if f.Axis == 0 {
			sign = math.Copysign(1, a[i:i+4].dot(b[i:i+4]))
		}
		if d := difference(f, sign*a[i], b[i]); isFinite(d) {
			v[i] += d
		}
	}
}

// difference returns a - b, for an angle by the shorter arc.
func difference(f plan.Float, a, b float64) float64 {
	if f.Class == schema.Angle && math.Abs(a-b) > f.Turn/2 {
		return math.Remainder(a-b, f.Turn)
	}
	return a - b
}

// blend sets v to a fraction of the way between two values: straight, by the
// shorter arc, or on the sphere, as each field's class says.
func (v vector) blend(spec *plan.ComponentSpec, from, to vector, fraction float64) {
	for i, f := range spec.Floats {
		if f.Class == schema.Quaternion {
			if f.Axis == 0 {
				v[i:i+4].slerp(from[i:i+4], to[i:i+4], fraction)
			}
		} else if d := difference(f, to[i], from[i]); isFinite(d) {
			v[i] = from[i] + d*fraction
		} else {
			v[i] = from[i]
		}
	}
	for _, stepped := range spec.Stepped {
		copy(v.in(stepped), from.in(stepped))
	}
}

func (v vector) slerp(from, to vector, fraction float64) {
	if slices.Equal(from, to) {
		copy(v, to) // at rest it is the exact value, even if rounding has taken that off unit length
		return
	}
	cos := from.dot(to)
	a, b := 1-fraction, fraction
	if angle := math.Acos(min(math.Abs(cos), 1)); angle > 1e-3 {
		a, b = math.Sin(a*angle), math.Sin(b*angle)
	}
	for i := range v {
		v[i] = a*from[i] + math.Copysign(b, cos)*to[i]
	}
	v.normalize()
}

func (v vector) normalize() {
	if n := v.length(); n > 0 {
		v.scale(1 / n)
	}
}

// isTeleport reports whether two values lie further apart than systems.TeleportBeyond allows.
func isTeleport(spec *plan.ComponentSpec, a, b vector) bool {
	for _, t := range spec.Teleports {
		if a.in(t.Position).distance(b.in(t.Position)) > t.Distance {
			return true
		}
	}
	return false
}
