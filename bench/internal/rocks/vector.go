package rocks

import "math"

// vector is in float64, so that the scene's course does not depend on the precision of what is replicated.
type vector struct{ x, y, z float64 }

func (a vector) scale(k float64) vector { return vector{k * a.x, k * a.y, k * a.z} }

// plus returns a + k × b.
func (a vector) plus(k float64, b vector) vector {
	return vector{a.x + k*b.x, a.y + k*b.y, a.z + k*b.z}
}

func (a vector) dot(b vector) float64 { return a.x*b.x + a.y*b.y + a.z*b.z }

func (a vector) length() float64 { return math.Sqrt(a.dot(a)) }

func (a vector) cross(b vector) vector {
	return vector{a.y*b.z - a.z*b.y, a.z*b.x - a.x*b.z, a.x*b.y - a.y*b.x}
}

// quaternion is a rotation, if it has unit length.
type quaternion struct {
	v vector
	w float64
}

// turn returns the rotation after a short time at an angular velocity, with unit length.
func (q quaternion) turn(spin vector, seconds float64) quaternion {
	v := q.v.plus(q.w*seconds/2, spin).plus(seconds/2, spin.cross(q.v))
	w := q.w - spin.dot(q.v)*seconds/2
	length := math.Sqrt(v.dot(v) + w*w)
	return quaternion{vector{v.x / length, v.y / length, v.z / length}, w / length}
}
