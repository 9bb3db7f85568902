package components

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/oyako-net/oyako/ecs"
)

func TestVectors(t *testing.T) {
	assert.Equal(t, Vec2{3, 4}, Vec2{6, 8}.Limit(5))
	assert.Equal(t, Vec3{1, 2, 2}, Vec3{1, 2, 2}.Limit(4))
	assert.Equal(t, Vec3{Z: 1}, Vec3{X: 1}.Cross(Vec3{Y: 1}))
	assert.Zero(t, Vec2{}.Unit())
	assert.Zero(t, Vec3{}.Limit(0))
	assert.InDelta(t, -2, Heading(-2).Angle(), 1e-6)
	assert.InDelta(t, 1, Vec3{2, -3, 9}.Unit().Len(), 1e-6)
}

func TestRotations(t *testing.T) {
	aboutZ, aboutX := AxisAngle(Vec3{Z: 2}, math.Pi/2), AxisAngle(Vec3{X: 1}, math.Pi/2)
	for want, q := range map[Vec3]Quat{{X: 1}: {}, {Y: 1}: aboutZ.Mul(Quat{}), {Z: 1}: aboutX.Mul(aboutZ)} {
		assert.InDelta(t, 0, q.Rotate(Vec3{X: 1}).Sub(want).Len(), 1e-6, want)
	}
}

func TestHealthKeepsWithinItsBounds(t *testing.T) {
	h := Health{5, 10}
	h.Change(math.MaxInt32)
	assert.EqualValues(t, 10, h.Current)
	h.Change(math.MinInt32)
	assert.Zero(t, h.Current)
	assert.False(t, h.Alive())
}

func TestPlayRestartsAClipAndLoopDoesNot(t *testing.T) {
	var a Animation
	a.Loop(3, 10)
	a.Loop(3, 20)
	assert.Equal(t, Animation{Clip: 3, Plays: 1, Start: 10}, a)
	a.Play(3, 30)
	assert.Equal(t, Animation{Clip: 3, Plays: 2, Start: 30}, a)
}

func TestEveryComponentCanBeDeclaredAsItIs(t *testing.T) {
	g := ecs.NewGame("all")
	ecs.Component[Transform2D](g)
	ecs.Component[Transform3D](g)
	ecs.Component[Velocity2D](g)
	ecs.Component[Velocity3D](g)
	ecs.Component[Health](g)
	ecs.Component[Animation](g)
	ecs.Component[Circle](g)
	ecs.Component[Box2](g)
	ecs.Component[Sphere](g)
	ecs.Component[Box3](g)
	ecs.Component[Capsule](g)
	assert.NoError(t, g.Check())
}
