package trace

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/bench/internal/csvtrace"
)

func replay(t *testing.T, csv *csvtrace.Trace, age, hz int) *Result {
	t.Helper()
	result, err := PlayCSV(csv, age, hz, func(int) {})
	require.NoError(t, err)
	require.True(t, result.Exact, result.Mismatch)
	return result
}

// noise has entities that come and go, and every sort of field over its whole range.
func noise(fields int) *csvtrace.Trace {
	random, csv := rand.New(rand.NewPCG(1, 1)), new(csvtrace.Trace)
	for i := range fields {
		csv.Fields = append(csv.Fields, []csvtrace.Field{{}, {Enum: true}, {AngleBits: 1 + i%31}}[i%3])
	}
	for tick := range int64(40) {
		snapshot := csvtrace.Snapshot{Tick: tick}
		for id := range int64(6) {
			if id > 0 && random.IntN(4) == 0 {
				continue
			}
			snapshot.IDs = append(snapshot.IDs, id)
			for _, f := range csv.Fields {
				snapshot.Values = append(snapshot.Values, int32(random.Uint32()>>((32-f.AngleBits)%32)))
			}
		}
		csv.Snapshots = append(csv.Snapshots, snapshot)
	}
	return csv
}

func TestAnyRecordingIsExact(t *testing.T) {
	for _, c := range [][3]int{{1, 1, 1}, {16, 3, 30}, {17, 60, 240}, {64, 20, 16}, {65, 5, 1}, {256, 3, 30}} {
		t.Run(fmt.Sprintf("%d fields at age %d and %d Hz", c[0], c[1], c[2]), func(t *testing.T) {
			csv := noise(c[0])
			result := replay(t, csv, c[1], c[2])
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
		csv := &csvtrace.Trace{Fields: []csvtrace.Field{{Name: "x"}}}
		for _, tick := range c.ticks {
			csv.Snapshots = append(csv.Snapshots, csvtrace.Snapshot{Tick: tick, IDs: []int64{1}, Values: []int32{5}})
		}
		h := replay(t, csv, 3, 30)
		assert.Equal(t, []int{c.played, c.empty, c.spawns}, []int{h.Ticks, h.EmptyTicks, h.Spawns}, "ticks %v", c.ticks)
	}
}

func TestADifferenceIsNamed(t *testing.T) {
	p, err := newCSVPlayback(&csvtrace.Trace{Fields: []csvtrace.Field{{Name: "x"}}}, 3, 30)
	require.NoError(t, err)
	require.NoError(t, p.play(csvtrace.Snapshot{Tick: 1, IDs: []int64{9}, Values: []int32{5}}))
	require.True(t, p.Exact, p.Mismatch)

	p.harness.SetLoss(1)
	require.NoError(t, p.play(csvtrace.Snapshot{Tick: 2, IDs: []int64{9}, Values: []int32{6}}))
	assert.False(t, p.Exact)
	assert.Equal(t, `tick 2: id 9 has "x" = 6, but the client has 5`, p.Mismatch)
	assert.EqualError(t, p.compare(csvtrace.Snapshot{}), "there are 0 entities, but the client has 1")
}
