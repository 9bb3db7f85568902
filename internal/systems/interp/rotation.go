package interp

import (
	"math"
	"slices"
)

// quaternion is a rotation as X, Y, Z and W. It and its negation are the same rotation.
type quaternion [4]float64

// turn is a change of rotation: its direction is the axis, and its length the angle in radians.
// Unlike a quaternion it can be scaled, and can hold more than half a revolution.
type turn [3]float64

func (q quaternion) mul(o quaternion) quaternion {
	return quaternion{
		q[3]*o[0] + q[0]*o[3] + q[1]*o[2] - q[2]*o[1],
		q[3]*o[1] - q[0]*o[2] + q[1]*o[3] + q[2]*o[0],
		q[3]*o[2] + q[0]*o[1] - q[1]*o[0] + q[2]*o[3],
		q[3]*o[3] - q[0]*o[0] - q[1]*o[1] - q[2]*o[2],
	}
}

func (q quaternion) conjugate() quaternion { return quaternion{-q[0], -q[1], -q[2], q[3]} }

// turned returns the rotation after a turn.
func (q quaternion) turned(t turn) quaternion {
	angle := t.angle()
	if angle == 0 {
		return q
	}
	sin, cos := math.Sincos(angle / 2)
	axis := t.scaled(sin / angle)
	return quaternion{axis[0], axis[1], axis[2], cos}.mul(q)
}

// turnFrom returns the shortest turn that leads from another rotation to q. It is zero if either is not finite.
func (q quaternion) turnFrom(from quaternion) turn {
	d := q.mul(from.conjugate())
	axis := turn(d[:3])
	sin := axis.angle()
	if q == from || sin == 0 || !isFinite(sin) {
		return turn{}
	}
	return axis.scaled(math.Copysign(2*math.Atan2(sin, math.Abs(d[3])), d[3]) / sin)
}

// angularVelocity converts the rate at which the numbers of q change into a turn per second.
func (q quaternion) angularVelocity(rate quaternion) turn {
	d := rate.mul(q.conjugate())
	return turn(d[:3]).scaled(2)
}

func (t turn) angle() float64        { return math.Sqrt(t.dot(t)) }
func (t turn) dot(o turn) float64    { return t[0]*o[0] + t[1]*o[1] + t[2]*o[2] }
func (t turn) plus(o turn) turn      { return turn{t[0] + o[0], t[1] + o[1], t[2] + o[2]} }
func (t turn) scaled(k float64) turn { return turn{k * t[0], k * t[1], k * t[2]} }

// nearest returns the turn that has the same effect as t, and is nearest to an estimate.
func (t turn) nearest(estimate turn) turn {
	// Toward a whole revolution, the least error in t swings its axis about. The estimate is then the better of the two.
	const maxExact = 1.5 * math.Pi
	angle := t.angle()
	if estimate.angle() > maxExact {
		return estimate
	}
	if angle == 0 {
		return t
	}
	revolutions := math.Round((estimate.dot(t)/angle - angle) / (2 * math.Pi))
	return t.scaled(1 + revolutions*2*math.Pi/angle)
}

// slerp sets v to a fraction of the way between two quaternions, by the shorter way on the sphere.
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
	if n := v.length(); n > 0 {
		v.scale(1 / n)
	}
}
