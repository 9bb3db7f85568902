package arena

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
)

func TestBotsFightAndStayOutOfWalls(t *testing.T) {
	m := newMatch(t, lossy)
	for seed := range uint64(4) {
		p := m.Join(nil)
		p.Input = newBot(p.Client, seed)
	}
	for range 600 {
		m.Run(100 * time.Millisecond)
		for e := range ecs.All(m.Server.World(), body) {
			for _, w := range walls {
				require.Zero(t, shortestExit(body.Get(e).Pos, w))
			}
		}
	}
	require.Equal(t, 4, count(m.Server.World(), record))
	for e := range ecs.All(m.Server.World(), record) {
		assert.Positive(t, record.Get(e).Kills)
	}
	assert.Empty(t, m.Server.Faults())
	m.Converge()
}

func TestEverySpawnPointHasAWayToTheVault(t *testing.T) {
	var r flowField
	r.setGoal(vec{})
	for _, p := range spawnPoints {
		assert.Less(t, r.steps[cellOf(p)], math.MaxInt, "from %v", p)
	}
}
