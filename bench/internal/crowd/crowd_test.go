package crowd_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/bench/internal/crowd"
	"github.com/oyako-net/oyako/bench/internal/timing"
)

func walkers(c *crowd.Crowd) []crowd.Walker { return c.AppendWalkers(nil) }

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

func TestTheCheckOfABlendNoticesTwoStepsAndEarlyChanges(t *testing.T) {
	from := crowd.Walker{Heading: crowd.HeadingData{Angle: 3}}
	to := crowd.Walker{Position: crowd.PositionData{X: 4}, Velocity: crowd.VelocityData{Y: -8}, Heading: crowd.HeadingData{Angle: -3}}
	to.Health.Points = 9
	right := crowd.Walker{Position: crowd.PositionData{X: 1}, Velocity: crowd.VelocityData{Y: -2}}
	right.Heading.Angle = 3 + (2*math.Pi-6)/4
	require.NoError(t, from.CheckBetween(to, 0.25, right))
	for name, spoil := range map[string]func(*crowd.Walker){
		"position":       func(w *crowd.Walker) { w.Position.X += 2.0 / 64 },
		"velocity":       func(w *crowd.Walker) { w.Velocity.Y -= 2.0 / 64 },
		"the longer arc": func(w *crowd.Walker) { w.Heading.Angle = 1.5 },
		"health":         func(w *crowd.Walker) { w.Health = to.Health },
	} {
		got := right
		spoil(&got)
		assert.Error(t, from.CheckBetween(to, 0.25, got), name)
	}
}

// noReceive is a replicator whose client never reads.
type noReceive struct{ timing.Replicator }

func (noReceive) Receive() error { return nil }

func TestALibraryThatDecodesNothingFails(t *testing.T) {
	for _, library := range []crowd.Library{crowd.Oyako, crowd.Latest, crowd.Codec, crowd.Msgpack(crowd.EachEncoded)} {
		_, err := timing.Start(crowd.Library{Name: "noReceive", Start: func(s *crowd.Simulation) (timing.Replicator, error) {
			replicator, err := library.Start(s)
			return noReceive{replicator}, err
		}}.On(crowd.TenthMoving))
		assert.ErrorContains(t, err, "noReceive on crowd10", library.Name)
	}
}

func TestBytesStayWithinTheirGoals(t *testing.T) {
	if testing.Short() {
		t.Skip("plays the whole workload")
	}
	for scenario, most := range map[crowd.Scenario]float64{crowd.AllMoving: 2400, crowd.TenthMoving: 390} {
		runs, err := timing.Interleave(timing.Ticks, func(int) {}, crowd.Oyako.On(scenario.Seeded(7)))
		require.NoError(t, err)
		assert.LessOrEqual(t, runs[0].Bytes(), most, scenario.Name)
	}
}

func TestSeveralClientsWithLossAndViews(t *testing.T) {
	scenario := crowd.TenthVisible64
	scenario.Clients = 6
	runs, err := timing.Interleave(15, func(int) {}, scenario.Trials(crowd.Oyako, crowd.Msgpack(crowd.EachEncoded), crowd.Latest)...)
	require.NoError(t, err)
	assert.InDelta(t, 100*28.25, runs[1].Bytes(), 30, "a tenth of the rows")
	assert.Less(t, runs[0].Bytes(), runs[1].Bytes()/4)
}
