package rocks

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
)

func TestAContactKeepsMomentumAndStartsASpin(t *testing.T) {
	a := sphere{position: vector{x: -1}, velocity: vector{x: 2, y: 1}, radius: 1, mass: 1}
	b := sphere{position: vector{x: 1}, radius: 1, mass: 3}
	a.collide(&b)
	momentum := a.velocity.plus(b.mass, b.velocity)
	assert.InDelta(t, 0, momentum.plus(-1, vector{x: 2, y: 1}).length(), 1e-9)
	assert.InDelta(t, 2*restitution, b.velocity.x-a.velocity.x, 1e-9)
	assert.Negative(t, a.spin.z)
}

func TestAWrongPoseIsNoticed(t *testing.T) {
	m, err := newMatch(1, 3)
	require.NoError(t, err)
	require.NoError(t, m.play(10))
	replica, _ := m.harness.Clients[0].Entry(ecs.ID(m.entries[7]))
	m.pose.Get(replica).Position.Y += 3 * positionStep
	assert.ErrorContains(t, m.check(), "rock 7")
}

func TestBytesStayWithinTheirGoal(t *testing.T) {
	if testing.Short() {
		t.Skip("plays the whole workload")
	}
	bytes, err := Measure(1, 3, Ticks)
	require.NoError(t, err)
	assert.LessOrEqual(t, bytes, 2.4)
}
