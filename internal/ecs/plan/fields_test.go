package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

type Body struct {
	Pos     components.Vec2
	PosLast float32 // its name starts with another field's
	Count   int
	Facing  components.Quat `net:"quat,bits=12"`
	Heading float64         `net:"angle,bits=8"`
	Wheels  [2]float32
	Local   float32 `net:"-"`
}

func TestAPathSelectsARangeOfFloats(t *testing.T) {
	spec := specOf(t, ecs.Component[Body])
	for path, want := range map[string][2]int{
		"": {0, 10}, "Pos": {0, 2}, "Pos.Y": {1, 2}, "PosLast": {2, 3}, "Facing": {3, 7}, "Heading": {7, 8}, "Wheels": {8, 10}, "Wheels[1]": {9, 10},
	} {
		got, err := spec.FloatsAt(path)
		require.NoError(t, err, path)
		assert.Equal(t, want, [2]int{got.From, got.To}, path)
	}
	for _, path := range []string{"Po", "Count", "Local", "Facing.X"} {
		_, err := spec.FloatsAt(path)
		assert.EqualError(t, err, "Body."+path+" holds no float that travels; check the spelling")
	}
}

func TestAFieldTravelsAloneOrInsideAnother(t *testing.T) {
	spec := specOf(t, ecs.Component[Body])
	for path, want := range map[string]bool{"": true, "Count": true, "Pos": true, "Facing.X": true, "Local": false, "Po": false, "Counter": false} {
		assert.Equal(t, want, spec.Travels(path), path)
	}
}

func TestFloatsReadAndWriteTheirFields(t *testing.T) {
	spec := specOf(t, ecs.Component[Body])
	value := spec.NewValue()
	for i, f := range spec.Floats {
		f.Set(value, float64(i+1))
		assert.Equal(t, float64(i+1), f.Get(value), f.Name)
	}
	assert.Equal(t, Body{
		Pos: components.Vec2{X: 1, Y: 2}, PosLast: 3, Facing: components.Quat{X: 4, Y: 5, Z: 6, W: 7}, Heading: 8, Wheels: [2]float32{9, 10},
	}, *schema.As[Body](value))
}

type Keys struct {
	Move   float32
	Jump   bool    `net:"pressed"`
	Weapon uint8   `net:"pressed"`
	Turn   float32 `net:"summed"`
	Scroll int16   `net:"summed"`
	Clicks uint8   `net:"summed"`
}

func newKeys(spec *plan.ComponentSpec, keys Keys) *schema.Value {
	value := spec.NewValue()
	*schema.As[Keys](value) = keys
	return value
}

func TestMovingEventsKeepsPressesAndAddsSums(t *testing.T) {
	spec := specOf(t, ecs.Input[Keys])
	to := newKeys(spec, Keys{Move: 1, Jump: true, Weapon: 2, Turn: 0.5, Scroll: 3, Clicks: 1})
	from := newKeys(spec, Keys{Move: -1, Weapon: 5, Turn: 0.25, Scroll: -7, Clicks: 2})
	want := Keys{Move: 1, Jump: true, Weapon: 5, Turn: 0.75, Scroll: -4, Clicks: 3}

	assert.True(t, spec.HasEvents(from))
	spec.MoveEvents(to, from)
	assert.Equal(t, want, *schema.As[Keys](to))
	assert.Equal(t, Keys{Move: -1}, *schema.As[Keys](from))
	assert.False(t, spec.HasEvents(from), "only a held field is left")
	assert.Equal(t, want, *schema.As[Keys](to))
}

func TestClearingEventsLeavesHeldFields(t *testing.T) {
	spec := specOf(t, ecs.Input[Keys])
	value := newKeys(spec, Keys{Move: 1, Jump: true, Weapon: 2, Turn: 0.5, Scroll: 3, Clicks: 1})
	spec.ClearEvents(value)
	assert.Equal(t, Keys{Move: 1}, *schema.As[Keys](value))
}
