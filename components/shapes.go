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
	return Sphere{lift(c.Center), c.Radius}.Cast(Ray3{lift(r.Origin), lift(r.Direction)})
}

// Box2 is a rectangle along the axes.
type Box2 struct {
	Min, Max Vec2 `net:"step=1/256"`
}

// Cast is like [Circle.Cast].
func (b Box2) Cast(r Ray2) (distance float32, hit bool) {
	return Box3{lift(b.Min), lift(b.Max)}.Cast(Ray3{lift(r.Origin), lift(r.Direction)})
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
	return reach(s.Center.Sub(r.Origin), r.Direction, s.Radius)
}

// reach returns the first multiple of direction, from 0 on, that comes within radius of a point.
func reach(point, direction Vec3, radius float32) (float32, bool) {
	if point.Dot(point) <= radius*radius {
		return 0, true
	}
	pace := direction.Dot(direction)
	along := point.Dot(direction) / pace
	miss := point.Sub(direction.Scale(along))
	if depth := radius*radius - miss.Dot(miss); along > 0 && depth >= 0 {
		return along - sqrt(depth/pace), true
	}
	return 0, false
}

// Box3 is a cuboid along the axes.
type Box3 struct {
	Min, Max Vec3 `net:"step=1/256"`
}

// Cast is like [Circle.Cast].
func (b Box3) Cast(r Ray3) (distance float32, hit bool) {
	leave := float32(math.Inf(1))
	for _, axis := range [...]struct{ low, high, from, pace float32 }{
		{b.Min.X, b.Max.X, r.Origin.X, r.Direction.X},
		{b.Min.Y, b.Max.Y, r.Origin.Y, r.Direction.Y},
		{b.Min.Z, b.Max.Z, r.Origin.Z, r.Direction.Z},
	} {
		if axis.pace != 0 {
			first, second := (axis.low-axis.from)/axis.pace, (axis.high-axis.from)/axis.pace
			distance, leave = max(distance, min(first, second)), min(leave, max(first, second))
		} else if axis.from < axis.low || axis.from > axis.high {
			return 0, false
		}
	}
	if distance <= leave {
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
	across := func(v Vec3) Vec3 { return v.Sub(axis.Scale(v.Dot(axis))) }
	if d, ok := reach(across(c.A.Sub(r.Origin)), across(r.Direction), c.Radius); ok {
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

func lift(v Vec2) Vec3 { return Vec3{v.X, v.Y, 0} }
