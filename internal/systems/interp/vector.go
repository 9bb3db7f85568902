package interp

import (
	"math"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// vector holds a component's floats, in the order of its spec's Floats. It is either a value or a displacement, such as
// an offset or a velocity. Where a value has a quaternion, a displacement has a [turn] and a zero.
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

func finiteOrZero(x float64) float64 {
	if isFinite(x) {
		return x
	}
	return 0
}

func (v vector) length() float64 { return math.Sqrt(v.dot(v)) }

func (v vector) dot(o vector) (sum float64) {
	for i := range v {
		sum += v[i] * o[i]
	}
	return sum
}

func (v vector) scale(k float64) {
	for i := range v {
		v[i] *= k
	}
}

func (v vector) clearRanges(ranges []plan.FloatRange) {
	for _, r := range ranges {
		clear(v.in(r))
	}
}

func (v vector) setQuaternion(q quaternion) { copy(v, q[:]) }

func (v vector) setTurn(t turn) { v[0], v[1], v[2], v[3] = t[0], t[1], t[2], 0 }

// setDifference sets v to the shortest displacement that leads from b to a. It is zero where that is not finite.
func (v vector) setDifference(floats []plan.Float, a, b vector) {
	for i, f := range floats {
		if f.Class != schema.Quaternion {
			v[i] = finiteOrZero(difference(f, a[i], b[i]))
		} else if f.Axis == 0 {
			v[i:].setTurn(quaternion(a[i:]).turnFrom(quaternion(b[i:])))
		}
	}
}

// updateDifference is setDifference for a v that is roughly right already. It keeps more than half a revolution, if v has that.
func (v vector) updateDifference(floats []plan.Float, a, b vector) {
	for i, f := range floats {
		if f.Class != schema.Quaternion {
			v[i] = finiteOrZero(v[i] + difference(f, a[i], b[i]+v[i]))
		} else if f.Axis == 0 {
			v[i:].setTurn(quaternion(a[i:]).turnFrom(quaternion(b[i:])).nearest(turn(v[i:])))
		}
	}
}

// rebase changes a displacement from one value into the displacement from another that leads to the same place.
func (v vector) rebase(floats []plan.Float, from, to vector) {
	for i, f := range floats {
		if f.Class != schema.Quaternion {
			v[i] += finiteOrZero(difference(f, from[i], to[i]))
		} else if f.Axis == 0 {
			old, a, b := turn(v[i:]), quaternion(from[i:]), quaternion(to[i:])
			v[i:].setTurn(a.turned(old).turnFrom(b).nearest(old.plus(a.turnFrom(b))))
		}
	}
}

// displace moves a value by k times a displacement.
func (v vector) displace(floats []plan.Float, by vector, k float64) {
	for i, f := range floats {
		if f.Class != schema.Quaternion {
			v[i] += k * by[i]
		} else if f.Axis == 0 {
			v[i:].setQuaternion(quaternion(v[i:]).turned(turn(by[i:]).scaled(k)))
		}
	}
}

// distance returns the length of the shortest displacement between two values, within a range of their floats.
func distance(floats []plan.Float, r plan.FloatRange, a, b vector) float64 {
	sum := 0.0
	for i := r.From; i < r.To; i++ {
		if f := floats[i]; f.Class != schema.Quaternion {
			d := difference(f, a[i], b[i])
			sum += d * d
		} else if f.Axis == 0 {
			t := quaternion(a[i:]).turnFrom(quaternion(b[i:]))
			sum += t.dot(t)
		}
	}
	return math.Sqrt(sum)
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

// isTeleport reports whether two values lie further apart than systems.TeleportBeyond allows.
func isTeleport(spec *plan.ComponentSpec, a, b vector) bool {
	for _, t := range spec.Teleports {
		if distance(spec.Floats, t.Position, a, b) > t.Distance {
			return true
		}
	}
	return false
}
