package crowd

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/bench/internal/harness"
	"github.com/oyako-net/oyako/replication"
)

// startMoving returns a default client that has passed its checks for a second of movement.
func startMoving(t *testing.T) (*oyakoReplicator, *harness.Client) {
	o, err := newOyako(NewSimulation(AllMoving), false)
	require.NoError(t, err)
	require.NoError(t, o.join())
	for range Rate {
		o.sim.Step()
		require.NoError(t, o.harness.Run(1))
		require.NoError(t, o.Check())
		require.NoError(t, o.harness.Frame())
		require.NoError(t, o.Check())
	}
	return o, o.harness.Clients[0]
}

func TestAFrameThatMovesNothingFails(t *testing.T) {
	o, c := startMoving(t)
	o.sim.Step()
	require.NoError(t, o.harness.Run(1))
	last := finder(c.Client)(o.sim.Entries[Size-1])
	before := *Position.Get(last)
	require.NoError(t, o.harness.Frame())
	require.NoError(t, o.Check())
	Position.SetValue(last, before)
	require.ErrorContains(t, o.Check(), "was shown as")
}

func TestADisplayThatStopsBetweenSnapshotsFails(t *testing.T) {
	o, c := startMoving(t)
	c.SetDisabled(replication.Interpolation)
	require.NoError(t, o.harness.Run(1))
	require.NoError(t, o.harness.Frame())
	require.ErrorContains(t, o.Check(), "has stopped")
}
