// Package blend works out what a client should show between two of the server's values. The workloads' checks call it, and
// it shares no code with the library's interpolation.
package blend

import (
	"math"

	"github.com/oyako-net/oyako/components"
)

// Float returns the value that lies a fraction of the way from a to b.
func Float(a, b float32, fraction float64) float32 { return a + float32(fraction)*(b-a) }

// Vec3 returns the point that lies a fraction of the way from a to b.
func Vec3(a, b components.Vec3, fraction float64) components.Vec3 {
	return a.Add(b.Sub(a).Scale(float32(fraction)))
}

// Quat returns the rotation that lies a fraction of the shorter way from a to b.
func Quat(a, b components.Quat, fraction float64) components.Quat {
	axis, angle := turn(a, b)
	if angle == 0 {
		return a
	}
	return components.AxisAngle(axis, float32(fraction*angle)).Mul(a)
}

// SameRotation reports whether got may be want, after it has travelled with some bits for each of three parts.
func SameRotation(want, got components.Quat, bits int) bool {
	// Each of the three is rounded by half a step, which moves the fourth by up to three times as much.
	halfStep := math.Sqrt2 / float64(int(1)<<bits-2) / 2
	distance := math.Sqrt(1+1+1+9) * halfStep
	_, angle := turn(want, got)
	return isUnit(got) && angle <= 2*distance
}

// turn returns the shorter rotation that leads from a to b.
func turn(a, b components.Quat) (axis components.Vec3, angle float64) {
	q := b.Mul(components.Quat{X: -a.X, Y: -a.Y, Z: -a.Z, W: a.W})
	axis = components.Vec3{X: q.X, Y: q.Y, Z: q.Z}
	if q.W < 0 {
		axis = axis.Scale(-1)
	}
	return axis.Unit(), 2 * math.Atan2(float64(axis.Len()), math.Abs(float64(q.W)))
}

func isUnit(q components.Quat) bool {
	return math.Abs(float64(q.X*q.X+q.Y*q.Y+q.Z*q.Z+q.W*q.W)-1) < 1e-3
}
