package record_test

import (
	"crypto/sha256"
	"fmt"
	"math"
	"net/netip"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
)

// formatOne is recordParade's file as the first release wrote it. It must never be made anew.
func formatOne(t testing.TB) []byte {
	file, err := os.ReadFile("testdata/format1.oyako")
	require.NoError(t, err)
	return file
}

func TestFormatOneReadsAsItAlwaysHas(t *testing.T) {
	sum := sha256.New()
	for f, err := range open(t, formatOne(t)).Frames() {
		require.NoError(t, err)
		fmt.Fprintln(sum, f.Tick, f.Level)
		for _, e := range f.Entities {
			fmt.Fprintln(sum, e.ID, e.Owner, e.Kind, e.Components, e.Teleported)
			for _, v := range e.Values {
				fmt.Fprintln(sum, v.Number, v.Bytes)
			}
		}
		for _, e := range f.Events {
			fmt.Fprintln(sum, e.Message, e.Target, e.Body)
		}
	}
	assert.Equal(t, "9e9aeb9f6f5a41ccefafa6e65cfa1f266c3c58e93817043039dd5d729b02f4dd", fmt.Sprintf("%x", sum.Sum(nil)))
}

func TestFormatOnePlaysWhole(t *testing.T) {
	v := watch(t, parade, formatOne(t))
	require.NoError(t, v.SeekTo(480))
	w := v.Client().World()
	e, lastConfetti := first(t, w, marcher), first(t, w, confetti)
	got := kit.GetValue(e)
	assert.InDelta(t, 0.5/0.75, got.Turn.X/got.Turn.W, 0.01)
	assert.Equal(t, Kit{
		Lit: true, Level: 5, Serial: math.MaxUint64 - 16, Mass: float32(16) / 3, Charge: -float64(16) / 3, Turn: got.Turn,
		Slots: [2]int32{1, -16}, Name: "né 16", Flag: []byte{0, 16}, Home: netip.MustParseAddr("127.0.0.16"),
		Bag: map[string]Item{"drum": {16, lastConfetti.Entity()}, "fife": {}}, Leader: lastConfetti.Entity(),
	}, got)
	assert.InDelta(t, 8.9, place.Get(e).Height, 1e-9)
	assert.InDelta(t, 48-16*math.Pi, place.Get(e).Heading, 0.004)
	assert.Equal(t, components.Vec2{Y: 64.5}, place.Get(lastConfetti).Pos)
	assert.Equal(t, Clock{8}, *clock.Get(w))
	assert.False(t, e.HasComponent(hat))
	assert.Equal(t, "square", v.Client().Level())
}

func TestALaterBuildPlaysWhatItStillKnows(t *testing.T) {
	type Item struct {
		Worn  bool
		Count float32
		From  string // was a reference
	}
	type Kit struct {
		Bag    map[string]Item
		Sheen  int     // is new
		Mass   int     // was a float
		Level  float64 // was an integer
		Serial uint8   // was wider
		Charge uint    // was signed
		Name   int     // was text
		Slots  [3]int32
	}
	type Place struct {
		Pos components.Vec3 `net:"step=1/4"`
	}
	type Shoes struct{ Size int }
	type Weather struct{ Rain bool }
	type Cheer struct {
		Loud bool
		Tick int32
	}
	// The hat, the clock, confetti and heckles have gone, and the rates have changed.
	game := ecs.NewGame("parade", ecs.TickRate(30))
	kit := ecs.Register(game, donburi.NewComponentType[Kit](Kit{Sheen: 3, Name: 4}))
	place, shoes := ecs.Component[Place](game), ecs.Register(game, donburi.NewComponentType[Shoes](Shoes{44}))
	weather := ecs.Resource[Weather](game)
	ecs.Kind(game, "banner")
	ecs.Message[Weather](game, ecs.Unreliable, ecs.Name("Alarm"))
	marcher, cheers := ecs.Kind(game, "marcher", ecs.Has(kit, place, shoes)), ecs.Message[Cheer](game, ecs.Unordered)

	v := watch(t, game, formatOne(t))
	var heard []Cheer
	cheers.On(v.Client(), func(_ *ecs.Tick, m ecs.Received[Cheer]) { heard = append(heard, m.Value) })
	require.NoError(t, v.SeekTo(480))
	w := v.Client().World()
	e := first(t, w, marcher)
	assert.Equal(t, Kit{
		Bag: map[string]Item{"drum": {Count: 16}, "fife": {}}, Sheen: 3, Mass: 5, Level: 5, Serial: 255, Name: 4, Slots: [3]int32{1, -16},
	}, kit.GetValue(e))
	assert.Equal(t, Shoes{44}, shoes.GetValue(e))
	assert.Zero(t, *weather.Get(w))
	var places []components.Vec3
	for e := range ecs.All(w, place) {
		places = append(places, place.Get(e).Pos)
	}
	assert.ElementsMatch(t, []components.Vec3{{X: 124}, {Y: 64.5}}, places)

	v.play(60, nil)
	assert.InDelta(t, 540, v.Tick(), 1, "a second has the recording's 60 ticks")
	v.play(toTheEnd, nil)
	assert.ElementsMatch(t, []Cheer{{Tick: 500}, {Tick: 503}, {Tick: 590}, {Tick: 603}}, heard)
}
