package trace

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/bench/internal/recording"
	"github.com/oyako-net/oyako/bench/internal/rig"
	"github.com/oyako-net/oyako/ecs"
)

func replay(t *testing.T, rec *recording.Recording, age, hz int) *Result {
	t.Helper()
	result, err := Replay(rec, age, hz, func(int) {})
	require.NoError(t, err)
	require.True(t, result.Exact, result.Mismatch)
	return result
}

// noise has entities that come and go, and every sort of field over its whole range.
func noise(fields int) *recording.Recording {
	random, rec := rand.New(rand.NewPCG(1, 1)), new(recording.Recording)
	for i := range fields {
		rec.Fields = append(rec.Fields, []recording.Field{{}, {Enum: true}, {AngleBits: 1 + i%31}}[i%3])
	}
	for tick := range int64(40) {
		frame := recording.Frame{Tick: tick}
		for id := range int64(6) {
			if id > 0 && random.IntN(4) == 0 {
				continue
			}
			frame.IDs = append(frame.IDs, id)
			for _, f := range rec.Fields {
				frame.Values = append(frame.Values, int32(random.Uint32()>>((32-f.AngleBits)%32)))
			}
		}
		rec.Frames = append(rec.Frames, frame)
	}
	return rec
}

func TestAnyRecordingIsExact(t *testing.T) {
	for _, c := range [][3]int{{1, 1, 1}, {16, 3, 30}, {17, 60, 240}, {64, 20, 16}, {65, 5, 1}, {256, 3, 30}} {
		t.Run(fmt.Sprintf("%d fields at age %d and %d Hz", c[0], c[1], c[2]), func(t *testing.T) {
			rec := noise(c[0])
			result := replay(t, rec, c[1], c[2])
			plain := float64((c[0] + 2) / 3)
			assert.GreaterOrEqual(t, result.Bytes, 4*plain*result.Entities, "noise cannot be compressed")
		})
	}
}

func TestTicksWithoutRows(t *testing.T) {
	for _, c := range []struct {
		ticks                 []int64
		played, empty, spawns int
	}{
		{[]int64{7}, 1, 0, 1},
		{[]int64{0, 1, 4}, 5, 2, 2},
		{[]int64{0, 3}, 4, 2, 2},
		{[]int64{-50, 0, 50, 150}, 5, 1, 2},
		{[]int64{math.MinInt64, math.MaxInt64}, 2 + longestGap, longestGap, 2},
	} {
		rec := &recording.Recording{Fields: []recording.Field{{Name: "x"}}}
		for _, tick := range c.ticks {
			rec.Frames = append(rec.Frames, recording.Frame{Tick: tick, IDs: []int64{1}, Values: []int32{5}})
		}
		r := replay(t, rec, 3, 30)
		assert.Equal(t, []int{c.played, c.empty, c.spawns}, []int{r.Ticks, r.EmptyTicks, r.Spawns}, "ticks %v", c.ticks)
	}
}

func TestADifferenceIsNamed(t *testing.T) {
	game, fields := ecs.NewGame("trace", ecs.TickRate(30)), []recording.Field{{Name: "x"}}
	p := &player{fields: fields, row: declare(game, "Row", fields), Result: Result{Exact: true}}
	var err error
	p.rig, err = rig.New(game, ecs.NewWorld(), 0)
	require.NoError(t, err)
	require.NoError(t, p.rig.Join(3))
	require.NoError(t, p.play(recording.Frame{Tick: 1, IDs: []int64{9}, Values: []int32{5}}))
	require.True(t, p.Exact, p.Mismatch)

	p.rig.Lose(1)
	require.NoError(t, p.play(recording.Frame{Tick: 2, IDs: []int64{9}, Values: []int32{6}}))
	assert.False(t, p.Exact)
	assert.Equal(t, `tick 2: id 9 has "x" = 6, but the client has 5`, p.Mismatch)
	assert.EqualError(t, p.compare(recording.Frame{}), "there are 0 entities, but the client has 1")
}
