package crowd_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/bench/internal/crowd"
)

func walkers(c *crowd.Crowd) (all []crowd.Walker) {
	for _, e := range c.Entries {
		all = append(all, crowd.WalkerOf(e))
	}
	return all
}

func TestTheCrowdWalksAsDescribed(t *testing.T) {
	for _, moveEvery := range []int{1, 10} {
		c := crowd.New(1, moveEvery, crowd.Size, crowd.Border)
		for range 100 {
			c.Step()
		}
		before := walkers(c)
		c.Step()
		var moved, hurt, animated int
		for i, w := range walkers(c) {
			assert.LessOrEqual(t, max(w.Position.X, -w.Position.X, w.Position.Y, -w.Position.Y), float32(512))
			if w.Position != before[i].Position {
				moved++
				speed := math.Hypot(float64(w.Velocity.X), float64(w.Velocity.Y))
				assert.InDelta(t, 5, speed, 0.5)
				assert.InDelta(t, speed*math.Cos(float64(w.Heading.Angle)), w.Velocity.X, 1e-4)
			}
			if w.Health != before[i].Health {
				hurt++
			}
			if w.Animation != before[i].Animation {
				animated++
			}
		}
		assert.Equal(t, crowd.Size/moveEvery, moved)
		assert.InDelta(t, 10, hurt, 1)
		assert.InDelta(t, 10, animated, 1)
	}
}

func TestTheSeedDecidesTheCrowd(t *testing.T) {
	assert.Equal(t, walkers(crowd.New(1, 1, crowd.Size, crowd.Border)), walkers(crowd.New(1, 1, crowd.Size, crowd.Border)))
	assert.NotEqual(t, walkers(crowd.New(1, 1, crowd.Size, crowd.Border)), walkers(crowd.New(2, 1, crowd.Size, crowd.Border)))
}

func TestTheCheckNoticesOneStepInAnyField(t *testing.T) {
	var w crowd.Walker
	require.NoError(t, w.Check(w))
	for _, got := range []crowd.Walker{
		{Position: crowd.PositionData{X: 1.0 / 64}},
		{Position: crowd.PositionData{Y: float32(math.NaN())}},
		{Velocity: crowd.VelocityData{X: 1.0 / 64}},
		{Velocity: crowd.VelocityData{Y: -1.0 / 64}},
		{Heading: crowd.HeadingData{Angle: 2 * math.Pi / 1024}},
		{Health: crowd.HealthData{Points: 1}},
		{Animation: crowd.AnimationData{Clip: 1}},
	} {
		assert.Error(t, w.Check(got), "%+v", got)
	}
}

// noReceive is a replicator whose client never reads.
type noReceive struct{ crowd.Replicator }

func (noReceive) Receive() error { return nil }

func TestALibraryThatDecodesNothingFails(t *testing.T) {
	for _, library := range []crowd.Library{crowd.Oyako, crowd.Codec, crowd.Msgpack(crowd.EachEncoded)} {
		_, err := crowd.Start(crowd.Library{Name: "noReceive", Start: func(s *crowd.Simulation) (crowd.Replicator, error) {
			replicator, err := library.Start(s)
			return noReceive{replicator}, err
		}}, crowd.TenthMoving)
		assert.ErrorContains(t, err, "noReceive on crowd10", library.Name)
	}
}

func TestBytesStayWithinTheirGoals(t *testing.T) {
	if testing.Short() {
		t.Skip("plays the whole workload")
	}
	for scenario, most := range map[crowd.Scenario]float64{crowd.AllMoving: 2400, crowd.TenthMoving: 390} {
		runs, err := crowd.RunInterleaved(scenario.Seeded(7), crowd.Ticks, func(int) {}, crowd.Oyako)
		require.NoError(t, err)
		assert.LessOrEqual(t, runs[0].Bytes(), most, scenario.Name)
	}
}

func TestSeveralClientsWithLossAndViews(t *testing.T) {
	scenario := crowd.TenthVisible64
	scenario.Clients = 6
	runs, err := crowd.RunInterleaved(scenario, 15, func(int) {}, crowd.Oyako, crowd.Msgpack(crowd.EachEncoded))
	require.NoError(t, err)
	assert.InDelta(t, 100*28.25, runs[1].Bytes(), 30, "a tenth of the rows")
	assert.Less(t, runs[0].Bytes(), runs[1].Bytes()/4)
}
