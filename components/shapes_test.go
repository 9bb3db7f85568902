package components

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// march walks along a ray by the distance to a shape, until it touches it or is far away.
func march(r Ray3, distanceTo func(Vec3) float32) (distance float32, hit bool) {
	for ; distance < 30; distance += max(distanceTo(r.At(distance)), 1e-3) {
		if distanceTo(r.At(distance)) <= 0 {
			return distance, true
		}
	}
	return 0, false
}

func TestCastsAgreeWithAMarch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	point := func() Vec3 { return Vec3{random.Float32()*6 - 3, random.Float32()*6 - 3, random.Float32()*6 - 3} }
	flat := func(v Vec3) Vec2 { return Vec2{v.X, v.Y} }
	hits := map[string]int{}
	for i := range 2000 {
		a, b, radius, ray := point(), point(), 0.5+random.Float32()*2, Ray3{point(), point().Unit()}
		switch i % 10 {
		case 0:
			ray.Direction = Vec3{X: 1}
		case 1:
			ray.Direction = b.Sub(a).Unit()
		case 2:
			b = a
		}
		size, ray2 := Vec3{radius, 2, 3}, Ray2{flat(ray.Origin), flat(ray.Direction).Unit()}
		box2 := Box2{flat(a), flat(a.Add(size))}
		check := func(shape string, r Ray3, distanceTo func(Vec3) float32) func(float32, bool) {
			return func(distance float32, hit bool) {
				want, should := march(r, distanceTo)
				if hit && !should {
					require.InDelta(t, 0, distanceTo(r.At(distance+1e-3)), 2e-3, "%s %d may only be grazed", shape, i)
					return
				}
				require.Equal(t, should, hit, "%s %d", shape, i)
				require.InDelta(t, want, distance, 5e-3, "%s %d", shape, i)
				if hit {
					hits[shape]++
				}
			}
		}
		lifted := Ray3{toVec3(ray2.Origin), toVec3(ray2.Direction)}
		check("circle", lifted, func(p Vec3) float32 { return flat(p.Sub(a)).Len() - radius })(Circle{flat(a), radius}.Cast(ray2))
		check("box2", lifted, func(p Vec3) float32 { return box2.Nearest(flat(p)).Sub(flat(p)).Len() })(box2.Cast(ray2))
		check("sphere", ray, func(p Vec3) float32 { return p.Sub(a).Len() - radius })(Sphere{a, radius}.Cast(ray))
		check("box3", ray, func(p Vec3) float32 {
			low, high := a.Sub(p), p.Sub(a.Add(size))
			return max(low.X, low.Y, low.Z, high.X, high.Y, high.Z)
		})(Box3{a, a.Add(size)}.Cast(ray))
		check("capsule", ray, func(p Vec3) float32 {
			axis := b.Sub(a).Unit()
			return p.Sub(a.Add(axis.Scale(min(max(p.Sub(a).Dot(axis), 0), b.Sub(a).Len())))).Len() - radius
		})(Capsule{a, b, radius}.Cast(ray))
	}
	for _, shape := range []string{"circle", "box2", "sphere", "box3", "capsule"} {
		assert.Greater(t, hits[shape], 50, shape)
	}
}
