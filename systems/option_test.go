package systems_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/systems"
)

func TestAMistakenOptionIsNamed(t *testing.T) {
	type Thing struct {
		Pos, Vel Vec2
		Mass     float32
		Count    int
		Local    int `net:"-"`
	}
	type options = []ecs.Option
	step, pick := systems.Simulate(func(*Thing, float32) {}, 1), func(from, _ int, _ float32) int { return from }
	rewind := systems.LagCompensated(time.Second)
	for _, c := range []struct {
		opts options
		want string
	}{
		{options{systems.Tolerance(0)}, "systems.Tolerance: its tolerance is 0"},
		{options{systems.Tolerance(math.NaN())}, "systems.Tolerance: its tolerance is NaN"},
		{options{systems.Fade(-ms)}, "systems.Fade: its half-life is -1ms"},
		{options{systems.Smooth(0)}, "systems.Smooth: its half-life is 0s"},
		{options{systems.OnApply(nil)}, "systems.OnApply: its function is nil"},
		{options{systems.Stepped("Po")}, "systems.Stepped: Thing.Po holds no float"},
		{options{systems.Blend("Cuont", pick)}, "systems.Blend: there is no field Cuont"},
		{options{systems.Blend("Mass", pick)}, "systems.Blend: its function takes a int; it must take a float32"},
		{options{systems.Blend[int]("Count", nil)}, "systems.Blend: its function is nil"},
		{options{systems.Blend("Local", pick)}, "systems.Blend: Local does not travel"},
		{options{systems.Hermite("Count", "Vel")}, "systems.Hermite: Thing.Count holds no float"},
		{options{systems.Hermite("Pos", "Speed")}, "systems.Hermite: Thing.Speed holds no float"},
		{options{systems.Hermite("Pos", "Mass")}, "Pos has 2 floats and Mass has 1"},
		{options{systems.Extrapolate("Pos", "Vel", 0)}, "systems.Extrapolate: its limit is 0s"},
		{options{systems.Chase("Place", nil, 1)}, "systems.Chase: Thing.Place holds no float"},
		{options{systems.Chase("Pos", nil, 0)}, "systems.Chase: its least speed is 0"},
		{options{systems.Constrain(func(*donburi.Entry, Body, *Body) {})}, "it must take a systems_test.Thing"},
		{options{systems.Constrain[Thing](nil)}, "systems.Constrain: its function is nil"},
		{options{systems.TeleportBeyond("Pos", -1)}, "systems.TeleportBeyond: its distance is -1"},
		{options{step}, "systems.Simulate: it needs ClientSimulated"},
		{options{ecs.ClientSimulated, systems.Simulate(fly, 1)}, "it must take a systems_test.Thing"},
		{options{ecs.ClientSimulated, systems.Simulate[Thing](nil, 1)}, "systems.Simulate: its function is nil"},
		{options{ecs.ClientSimulated, systems.Simulate(func(*Thing, float32) {}, 0)}, "systems.Simulate: its tolerance is 0"},
		{options{ecs.ClientAuthoritative, systems.Interactive()}, "systems.Interactive: it needs a ServerAuthoritative"},
		{options{systems.LagCompensated(0)}, "systems.LagCompensated: its window is 0s"},
		{options{systems.LagCompensated(time.Minute)}, "1s is the most"},
		{options{rewind, chase}, "the server cannot know what clients show"},
		{options{rewind, ecs.ClientSimulated, ecs.Predicted, step}, "the server cannot know what clients show"},
	} {
		g := ecs.NewGame("mistaken")
		ecs.Component[Thing](g, c.opts...)
		assert.ErrorIs(t, g.Check(), ecs.ErrDeclaration, c.want)
		assert.ErrorContains(t, g.Check(), c.want)
	}
}
