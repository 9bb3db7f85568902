package main

import (
	"fmt"

	"github.com/oyako-net/oyako/components"
)

// writeVectors lists results of package components, with which shared systems calculate on both sides.
func (g *game) writeVectors() (text []byte, err error) {
	r := g.random()
	number := func() float32 { return float32(between(r, -3, 3)) }
	vector := func() components.Vec3 { return components.Vec3{X: number(), Y: number(), Z: number()} }
	for range 1000 {
		a, b, k := vector(), vector(), number()
		flat := components.Heading(k).Scale(a.X).Add(components.Vec2{X: b.X, Y: b.Y})
		rotation := components.AxisAngle(a, k).Mul(components.AxisAngle(b, a.X))
		text = fmt.Appendln(text, flat.Limit(1), flat.Angle(), a.Scale(k).Add(b), a.Dot(b), a.Cross(b), rotation, rotation.Rotate(b))

		ray := components.Ray3{Origin: a, Direction: a.Unit().Scale(-1)}
		toSphere, _ := components.Sphere{Center: b, Radius: k + 3}.Cast(ray)
		toBox, _ := components.Box3{Min: b.Scale(-1), Max: b}.Cast(ray)
		toCapsule, _ := components.Capsule{A: b, B: b.Scale(-1), Radius: 1}.Cast(ray)
		text = fmt.Appendln(text, toSphere, toBox, toCapsule, ray.At(toSphere))
	}
	return text, nil
}
