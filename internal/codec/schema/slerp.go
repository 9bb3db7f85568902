package schema

import "math"

// quaternion is four floats in the order of a field's. It is a struct and not an array, so that it stays in registers.
type quaternion struct{ x, y, z, w float64 }

func loadQuaternion[T anyFloat](q *[4]T) quaternion {
	return quaternion{float64(q[0]), float64(q[1]), float64(q[2]), float64(q[3])}
}

func storeQuaternion[T anyFloat](to *[4]T, q quaternion) {
	to[0], to[1], to[2], to[3] = T(q.x), T(q.y), T(q.z), T(q.w)
}

func (q quaternion) dot(o quaternion) float64 { return (q.x*o.x + q.y*o.y) + (q.z*o.z + q.w*o.w) }

func (q quaternion) plus(o quaternion) quaternion {
	return quaternion{q.x + o.x, q.y + o.y, q.z + o.z, q.w + o.w}
}

func (q quaternion) times(f float64) quaternion {
	return quaternion{q.x * f, q.y * f, q.z * f, q.w * f}
}

// slerpChunk is how many values blendQuaternions takes through each of its loops at a time.
const slerpChunk = 32

// blendQuaternions blends a quaternion field, of which n is the first number. It applies both rows and then
// moves from one to the other, in separate loops, since the processor overlaps the iterations of a short one.
func blendQuaternions[T anyFloat](n *number, b *blendBatch) {
	var ends [slerpChunk][4]T
	for first := 0; first < len(b.values); first += slerpChunk {
		values := b.values[first:min(first+slerpChunk, len(b.values))]
		for i, p := range values {
			at := (first + i) * b.stride
			if n.format == smallestThree {
				setQuaternion(n, fieldAt[[4]T](p, n.offset), b.from[at:])
				setQuaternion(n, &ends[i], b.to[at:])
			} else {
				setRawQuaternion(n, fieldAt[[4]T](p, n.offset), b.from[at:])
				setRawQuaternion(n, &ends[i], b.to[at:])
			}
		}
		for i, p := range values {
			q, fraction := fieldAt[[4]T](p, n.offset), float64(b.fractions[first+i])
			if from, to := loadQuaternion(q), loadQuaternion(&ends[i]); fraction != 0 && from != to {
				storeQuaternion(q, slerp(from, to, fraction))
			}
		}
	}
}

// setRawQuaternion writes what applying the four numbers of an exact quaternion writes. n is the first of them.
func setRawQuaternion[T anyFloat](n *number, q *[4]T, lanes []uint32) {
	lanesEach := 1
	if n.wide {
		lanesEach = 2
	}
	for k := range q {
		v := n.rawFloatOf(lanes[k*lanesEach:])
		if n.sanitized {
			v = n.nearestInRange(v)
		}
		q[k] = T(v)
	}
}

// seriesCosine is the cosine from which sineRatio errs by less than a part in a million. That is a rotation of 36°.
const seriesCosine = 0.95

// slerp returns the quaternion that lies a fraction of the way between two, by the shorter way on the sphere.
func slerp(from, to quaternion, fraction float64) quaternion {
	signedCos := from.dot(to)
	if !finite(signedCos) {
		return from
	}
	a, b := 1-fraction, fraction
	if cos := math.Abs(signedCos); cos < seriesCosine {
		angle := math.Acos(cos)
		a, b = math.Sin(a*angle), math.Sin(b*angle)
	} else if cos < 1 {
		a, b = sineRatio(a, cos), sineRatio(b, cos)
	}
	sum := from.times(a).plus(to.times(math.Copysign(b, signedCos)))
	if lengthSquared := sum.dot(sum); lengthSquared > 0 {
		return sum.times(1 / math.Sqrt(lengthSquared))
	}
	return from
}

// sineRatio returns sin(t × angle) / sin(angle) for a small angle, from the first terms of its series in cos(angle) - 1.
func sineRatio(t, cos float64) float64 {
	x, square := cos-1, t*t
	first := (square - 1) * (1.0 / 3) * x
	second := (square - 4) * (1.0 / 10) * x
	third := (square - 9) * (1.0 / 21) * x
	return t * (1 + first*(1+second*(1+third)))
}
