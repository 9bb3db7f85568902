package trace

import (
	"bytes"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/bench/internal/harness"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/record"
)

func TestAGamesRecordingCostsWhatTheGameDoes(t *testing.T) {
	type Orbit struct {
		X, Y    float32 `net:"min=-512,max=512,step=1/64"`
		Heading float32 `net:"angle,bits=10"`
		Fuel    float32
		Laps    int
	}
	game := ecs.NewGame("orbits", ecs.TickRate(30))
	orbit, name, glow := ecs.Component[Orbit](game), ecs.Component[string](game), ecs.Component[float32](game, ecs.ClientSimulated)
	game.AddServerSystem(func(t *ecs.Tick) {
		for e := range t.Each(orbit) {
			id := float64(ecs.ID(e) % 100)
			a := float64(t.Number())/(20+id) + id
			orbit.SetValue(e, Orbit{float32(id * math.Cos(a)), float32(id * math.Sin(a)), float32(a), float32(1000 - a), int(a / 6)})
		}
	})
	live, err := harness.New(game, ecs.NewWorld(), 0)
	require.NoError(t, err)
	require.NoError(t, live.Join(3))
	file := new(bytes.Buffer)
	recorder := record.Start(live.Server, file, nil)
	joinPayload, joinHeaders := harness.Sent(live.Server)
	for range 50 {
		name.SetValue(live.Server.Spawn(nil, orbit, name, glow), "satellite")
	}
	require.NoError(t, live.Run(600))
	recorder.Stop()
	require.NoError(t, recorder.Wait(t.Context()))
	payload, headers := harness.Sent(live.Server)

	rec, err := record.Open(bytes.NewReader(file.Bytes()), int64(file.Len()))
	require.NoError(t, err)
	rebuilt, err := NewGame(rec)
	require.NoError(t, err)
	result, err := rebuilt.Play(3, func(int) {})
	require.NoError(t, err)
	require.True(t, result.Exact, result.Mismatch)
	assert.Equal(t, []int{600, 50, 6}, []int{result.Ticks, result.Spawns, result.Fields})
	assert.Equal(t, []string{"float32"}, result.LeftOut)
	want := float64(payload-joinPayload-headers+joinHeaders) / 600
	t.Log(result.Bytes, "bytes a tick from the recording, and", want, "live")
	assert.InEpsilon(t, want, result.Bytes, 0.05)
}
