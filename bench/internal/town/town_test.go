package town

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/bench/internal/crowd"
	"github.com/oyako-net/oyako/bench/internal/timing"
	"github.com/oyako-net/oyako/bench/internal/timing/timingtest"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
)

// village is few enough buildings for those in view to change often.
const village = 2000

// play runs some turns with a function in the place of Serve, and returns the first error.
func play(t *town, serve func() error) error {
	for range 5 * timing.TurnTicks {
		t.Step()
		if err := errors.Join(serve(), t.Receive(), t.Check()); err != nil {
			return err
		}
	}
	return nil
}

func TestTheClientSeesAHundredthOfTheTown(t *testing.T) {
	town, err := newTown(village, 1)
	require.NoError(t, err)
	require.NoError(t, play(town, town.Serve))
	assert.InDelta(t, (village+crowd.Size)/100, town.harness.Clients[0].Entities, 15)
}

func TestAChangeThatIsNotMarkedIsNoticed(t *testing.T) {
	town, err := newTown(village, 1)
	require.NoError(t, err)
	assert.ErrorContains(t, play(town, town.harness.Serve), "was decoded as")
}

func TestAnEntityMissingFromTheViewIsNoticed(t *testing.T) {
	town, err := newTown(village, 1)
	require.NoError(t, err)
	town.harness.Server.SetView(func(_ *replication.Peer, e *donburi.Entry) bool { return ecs.ID(e)%2 == 0 })
	assert.ErrorContains(t, play(town, town.Serve), "in the client's world is false")
}

// Package timingtest says how to see the server alone in a profile.
func BenchmarkServer(b *testing.B) {
	b.Run("town", timingtest.Side(Trial(Buildings, 1), timing.Server))
	b.Run("walkers", timingtest.Side(Trial(0, 1), timing.Server))
}

func BenchmarkVsWalkers(b *testing.B) {
	timingtest.Ratio(Trial(Buildings, 1), timing.Server, Trial(0, 1), timing.Server)(b)
}
