package kit

import (
	"math"

	"github.com/oyako-net/oyako/components"
)

// Vec3 is a point or direction in a scene, in metres. Y is up.
type Vec3 = components.Vec3

// V3 returns a Vec3.
func V3(x, y, z float32) Vec3 { return Vec3{X: x, Y: y, Z: z} }

// Shape is a solid that fills the cube from -1 to 1 as far as it can. The page's meshes.js builds them, in this order.
type Shape uint8

// The shapes.
const (
	Cube     Shape = iota
	Ball           // a sphere
	Cylinder       // along Y
	Wedge          // a ramp that rises toward +X
	shapeCount
)

// Place puts a shape into the world: it gives the shape's centre, and where each of its three axes ends from there.
type Place struct{ Center, X, Y, Z Vec3 }

// Material is how a shape's surface looks.
type Material struct {
	Color Color
	// Glow is the share of the color that needs no light, from 0 to 1.
	Glow float32
	// Tiled draws a grid of metres on it.
	Tiled bool
}

// Camera is where a scene is seen from. It never rolls.
type Camera struct {
	Eye Vec3
	// Forward has length 1, and is neither straight up nor straight down.
	Forward Vec3
	// Zoom is the distance from the eye to the screen, in halves of the screen's height.
	Zoom float32
}

// instanceFloats is the numbers of one shape: its place (12), color (3), opacity, glow, and whether it is tiled.
const instanceFloats = 18

// Scene records the shapes of one frame in 3D. The page's scene.js lights and draws them.
type Scene struct {
	Camera Camera
	// solids and lights hold instanceFloats for each instance, by shape.
	solids, lights [shapeCount][]float32
}

func (s *Scene) clear() {
	s.Camera = Camera{}
	for shape := range shapeCount {
		s.solids[shape] = s.solids[shape][:0]
		s.lights[shape] = s.lights[shape][:0]
	}
}

// Solid adds a shape that is lit, and casts a shadow.
func (s *Scene) Solid(shape Shape, p Place, m Material) {
	s.solids[shape] = appendInstance(s.solids[shape], p, m, 1)
}

// Light adds a shape that brightens what is behind it, by a strength from 0 to 1.
func (s *Scene) Light(shape Shape, p Place, c Color, strength float32) {
	s.lights[shape] = appendInstance(s.lights[shape], p, Material{Color: c}, min(max(strength, 0), 1))
}

func appendInstance(to []float32, p Place, m Material, opacity float32) []float32 {
	for _, v := range [...]Vec3{p.X, p.Y, p.Z, p.Center} {
		to = append(to, v.X, v.Y, v.Z)
	}
	var tiled float32
	if m.Tiled {
		tiled = 1
	}
	return append(to, float32(m.Color>>16&0xff)/255, float32(m.Color>>8&0xff)/255, float32(m.Color&0xff)/255, opacity, m.Glow, tiled)
}

// AppendTo appends the scene as the page reads it: the camera (7 numbers), the count of each
// shape's solids and then of each shape's lights, and then their instances. A scene without a camera is empty.
func (s *Scene) AppendTo(to []float32) []float32 {
	c := s.Camera
	if c.Zoom == 0 {
		return to
	}
	to = append(to, c.Eye.X, c.Eye.Y, c.Eye.Z, c.Forward.X, c.Forward.Y, c.Forward.Z, c.Zoom)
	lists := append(s.solids[:shapeCount:shapeCount], s.lights[:]...)
	for _, instances := range lists {
		to = append(to, float32(len(instances)/instanceFloats))
	}
	for _, instances := range lists {
		to = append(to, instances...)
	}
	return to
}

// Project returns where the scene's camera shows a point, in screen units, and reports whether that is in front of it.
func (c *Canvas) Project(p Vec3) (at Vec, inFront bool) {
	camera := c.Scene.Camera
	right := camera.Forward.Cross(V3(0, 1, 0)).Unit()
	to := p.Sub(camera.Eye)
	depth := to.Dot(camera.Forward)
	if depth < 0.1 {
		return Vec{}, false
	}
	scale := camera.Zoom * c.Size.Y / 2 / depth
	return c.Size.Scale(0.5).Add(V(to.Dot(right), -to.Dot(right.Cross(camera.Forward))).Scale(scale)), true
}

// BoxPlace returns the place of a shape that fills a box.
func BoxPlace(b components.Box3) Place {
	half := b.Max.Sub(b.Min).Scale(0.5)
	return Place{b.Min.Add(half), V3(half.X, 0, 0), V3(0, half.Y, 0), V3(0, 0, half.Z)}
}

// BallPlace returns the place of a shape that reaches equally far in all directions.
func BallPlace(center Vec3, radius float32) Place {
	return Place{center, V3(radius, 0, 0), V3(0, radius, 0), V3(0, 0, radius)}
}

// RodPlace returns the place of a shape whose Y axis runs from one point to another.
func RodPlace(from, to Vec3, radius float32) Place {
	half := to.Sub(from).Scale(0.5)
	other := V3(0, 1, 0)
	if math.Abs(float64(half.Unit().Y)) > 0.9 {
		other = V3(1, 0, 0)
	}
	x := half.Cross(other).Unit()
	return Place{from.Add(half), x.Scale(radius), half, x.Cross(half).Unit().Scale(radius)}
}
