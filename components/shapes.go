package components

import "math"

// Ray2 is a half-line in the plane. Direction has length 1.
type Ray2 struct{ Origin, Direction Vec2 }

// At returns the point at a distance along the ray.
func (r Ray2) At(distance float32) Vec2 { return r.Origin.Add(r.Direction.Scale(distance)) }

// Ray3 is a half-line in space. Direction has length 1.
type Ray3 struct{ Origin, Direction Vec3 }

// At returns the point at a distance along the ray.
func (r Ray3) At(distance float32) Vec3 { return r.Origin.Add(r.Direction.Scale(distance)) }

// Circle is a round collider in the plane.
type Circle struct {
	Center Vec2    `net:"step=1/256"`
	Radius float32 `net:"step=1/256"`
}

// Cast returns how far along a ray the shape begins, which is 0 from inside it, and whether the ray meets it at all.
func (c Circle) Cast(r Ray2) (distance float32, hit bool) {
	return Sphere{toVec3(c.Center), c.Radius}.Cast(Ray3{toVec3(r.Origin), toVec3(r.Direction)})
}

// Box2 is a rectangle along the axes.
type Box2 struct {
	Min, Max Vec2 `net:"step=1/256"`
}

// Cast is like [Circle.Cast].
func (b Box2) Cast(r Ray2) (distance float32, hit bool) {
	return Box3{toVec3(b.Min), toVec3(b.Max)}.Cast(Ray3{toVec3(r.Origin), toVec3(r.Direction)})
}

// Nearest returns the point of the box that is nearest to p: p itself, if that is inside.
func (b Box2) Nearest(p Vec2) Vec2 {
	return Vec2{min(max(p.X, b.Min.X), b.Max.X), min(max(p.Y, b.Min.Y), b.Max.Y)}
}

// Sphere is a round collider in space.
type Sphere struct {
	Center Vec3    `net:"step=1/256"`
	Radius float32 `net:"step=1/256"`
}

// Cast is like [Circle.Cast].
func (s Sphere) Cast(r Ray3) (distance float32, hit bool) {
	return castAtSphere(s.Center.Sub(r.Origin), r.Direction, s.Radius)
}

// castAtSphere returns the first multiple of direction, from 0 on, that comes within radius of a point.
// The direction may have any length.
func castAtSphere(point, direction Vec3, radius float32) (float32, bool) {
	if point.Dot(point) <= radius*radius {
		return 0, true
	}
	lengthSquared := direction.Dot(direction)
	along := point.Dot(direction) / lengthSquared
	offset := point.Sub(direction.Scale(along))
	if depth := float32(radius*radius) - offset.Dot(offset); along > 0 && depth >= 0 {
		return along - sqrt(depth/lengthSquared), true
	}
	return 0, false
}

// Box3 is a cuboid along the axes.
type Box3 struct {
	Min, Max Vec3 `net:"step=1/256"`
}

// Cast is like [Circle.Cast].
func (b Box3) Cast(r Ray3) (distance float32, hit bool) {
	exit := float32(math.Inf(1))
	for _, axis := range [...]struct{ low, high, origin, direction float32 }{
		{b.Min.X, b.Max.X, r.Origin.X, r.Direction.X},
		{b.Min.Y, b.Max.Y, r.Origin.Y, r.Direction.Y},
		{b.Min.Z, b.Max.Z, r.Origin.Z, r.Direction.Z},
	} {
		if axis.direction != 0 {
			first, second := (axis.low-axis.origin)/axis.direction, (axis.high-axis.origin)/axis.direction
			distance, exit = max(distance, min(first, second)), min(exit, max(first, second))
		} else if axis.origin < axis.low || axis.origin > axis.high {
			return 0, false
		}
	}
	if distance <= exit {
		return distance, true
	}
	return 0, false
}

// Capsule is all that lies within Radius of the line from A to B: the usual collider of a character.
type Capsule struct {
	A, B   Vec3    `net:"step=1/256"`
	Radius float32 `net:"step=1/256"`
}

// Cast is like [Circle.Cast].
func (c Capsule) Cast(r Ray3) (distance float32, hit bool) {
	axis := c.B.Sub(c.A).Unit()
	perpendicular := func(v Vec3) Vec3 { return v.Sub(axis.Scale(v.Dot(axis))) }
	// Try the cylinder first, and then the spheres at its ends.
	if d, ok := castAtSphere(perpendicular(c.A.Sub(r.Origin)), perpendicular(r.Direction), c.Radius); ok {
		if height := r.At(d).Sub(c.A).Dot(axis); height >= 0 && height <= c.B.Sub(c.A).Len() {
			return d, true
		}
	}
	distance, hit = Sphere{c.A, c.Radius}.Cast(r)
	if d, ok := (Sphere{c.B, c.Radius}).Cast(r); ok && (!hit || d < distance) {
		return d, true
	}
	return distance, hit
}

func toVec3(v Vec2) Vec3 { return Vec3{v.X, v.Y, 0} }
