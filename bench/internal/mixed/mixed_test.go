package mixed

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/bench/internal/crowd"
	"github.com/oyako-net/oyako/bench/internal/timing"
	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
)

func TestATickChangesWhatIsDescribed(t *testing.T) {
	sim := newSimulation(1)
	server := newDiffServer(sim.world)
	first := server.changes()
	assert.Equal(t, []int{600, 200, 150, 100, 100, 50},
		[]int{len(first.Walkers), len(first.Names), len(first.Bodies), len(first.Shots), len(first.Props), len(first.Chests)})
	assert.Len(t, first.Names[0].Name, 12)
	assert.Len(t, first.Chests[0].Items, 20)
	assert.Greater(t, first.Bodies[149].ID-first.Bodies[0].ID, uint32(900), "archetypes are interleaved")

	var despawned, toggled int
	for range crowd.Rate {
		sim.Step()
		m := server.changes()
		assert.Equal(t, []int{600, 0, 150, 100, 0, 1},
			[]int{len(m.Walkers), len(m.Names), len(m.Bodies), len(m.Shots), len(m.Props), len(m.Chests)})
		despawned += len(m.Despawned)
		toggled += len(m.Toggled)
	}
	assert.Equal(t, 200, despawned)
	assert.InDelta(t, 150, toggled, 4)
	assert.Equal(t, 1000, sim.world.Len())
}

func TestBothLibrariesPassTheirChecksInMotion(t *testing.T) {
	runs, err := timing.Interleave(crowd.Rate, func(int) {}, Oyako(7), Msgpack(7))
	require.NoError(t, err)
	assert.Less(t, runs[0].Bytes(), runs[1].Bytes()/4)
}

func TestTheCheckNoticesEachSortOfMistake(t *testing.T) {
	mistakes := []struct {
		in    donburi.IComponentType
		spoil func(*donburi.Entry)
		want  string
	}{
		{crowd.Health, func(e *donburi.Entry) { crowd.Position.Get(e).X += 2.0 / 64 }, "of the way"},
		{name, func(e *donburi.Entry) { name.Get(e).Text = "somebody" }, "somebody"},
		{target, func(e *donburi.Entry) { target.Get(e).Entity = e.Entity() }, "its target"},
		{place, func(e *donburi.Entry) { place.Get(e).At.Z += 2.0 / 64 }, "its place"},
		{rotation, turnALittle, "its rotation"},
		{chest, func(e *donburi.Entry) { slices.Reverse(chest.Get(e).Items) }, "was shown as"},
		{prop, toggleTag, "was shown as"},
		{shot, (*donburi.Entry).Remove, "the client has 999"},
	}
	for _, mistake := range mistakes {
		d, err := startDiff(newSimulation(1), msgpackFormat{})
		require.NoError(t, err)
		require.NoError(t, d.Check())
		mistake.spoil(firstWith(d.client.world, mistake.in))
		assert.ErrorContains(t, d.Check(), mistake.want, mistake.in.Name())
	}
}

func TestAWrongValueOnOyakosClientFails(t *testing.T) {
	o, err := startOyako(newSimulation(1), 1)
	require.NoError(t, err)
	require.NoError(t, o.Check())
	turnALittle(firstWith(o.Clients[0].World(), rotation))
	assert.ErrorContains(t, o.Check(), "its rotation")
}

func turnALittle(e *donburi.Entry) {
	q := &rotation.Get(e).Quat
	*q = components.AxisAngle(components.Vec3{X: 1}, 0.01).Mul(*q)
}

func firstWith(world donburi.World, c donburi.IComponentType) *donburi.Entry {
	return slices.Collect(ecs.All(world, c))[0]
}
