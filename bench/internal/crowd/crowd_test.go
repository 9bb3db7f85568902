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
	for _, every := range []int{1, 10} {
		c := crowd.New(1, every)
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
		assert.Equal(t, crowd.Size/every, moved)
		assert.InDelta(t, 10, hurt, 1)
		assert.InDelta(t, 10, animated, 1)
	}
}

func TestTheSeedDecidesTheCrowd(t *testing.T) {
	assert.Equal(t, walkers(crowd.New(1, 1)), walkers(crowd.New(1, 1)))
	assert.NotEqual(t, walkers(crowd.New(1, 1)), walkers(crowd.New(2, 1)))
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

// deaf is a session whose client never reads.
type deaf struct{ crowd.Session }

func (deaf) Receive() error { return nil }

func TestALibraryThatDecodesNothingFails(t *testing.T) {
	for _, library := range []crowd.Library{crowd.Oyako, crowd.Codec, crowd.Msgpack(crowd.EachEncoded)} {
		_, err := crowd.Start(crowd.Library{Name: "deaf", Start: func(s *crowd.Stage) (crowd.Session, error) {
			session, err := library.Start(s)
			return deaf{session}, err
		}}, crowd.Idle)
		assert.ErrorContains(t, err, "deaf on crowd10", library.Name)
	}
}

func TestBytesStayWithinTheirGoals(t *testing.T) {
	if testing.Short() {
		t.Skip("plays the whole workload")
	}
	for scene, most := range map[crowd.Scene]float64{crowd.Busy: 2400, crowd.Idle: 390} {
		runs, err := crowd.Race(scene.Seeded(7), crowd.Ticks, func(int) {}, crowd.Oyako)
		require.NoError(t, err)
		assert.LessOrEqual(t, runs[0].Bytes(), most, scene.Name)
	}
}

func TestSeveralClientsWithLossAndViews(t *testing.T) {
	scene := crowd.Tenth64
	scene.Clients = 6
	runs, err := crowd.Race(scene, 15, func(int) {}, crowd.Oyako, crowd.Msgpack(crowd.EachEncoded))
	require.NoError(t, err)
	assert.InDelta(t, 100*28.25, runs[1].Bytes(), 30, "a tenth of the rows")
	assert.Less(t, runs[0].Bytes(), runs[1].Bytes()/4)
}
