package arena3d

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
)

func TestAWayLeadsFromEverySpawnPointToEveryGoal(t *testing.T) {
	var p paths
	for _, goal := range slices.Concat(highGround, medkitSpots) {
		p.setGoal(goal)
		for _, start := range spawnPoints {
			assert.Less(t, p.steps[walkable().nodeAt(start)], math.MaxInt, "from %v to %v", start, goal)
		}
	}
}

func TestBotsFightAndUseTheHeight(t *testing.T) {
	m := newMatch(t, netsim.Conditions{RTT: 60 * time.Millisecond})
	for seed := range uint64(6) {
		p := m.Join(nil)
		p.Input = newBot(p.Client, seed)
	}
	const seconds = 90
	var alive, high, aboard, longestRest int
	rest, last := map[ecs.PeerID]int{}, map[ecs.PeerID]vec{}
	for range seconds {
		m.Run(time.Second)
		for e := range ecs.All(m.Server.World(), player) {
			b, id := body.Get(e), ecs.Owner(e)
			rest[id]++
			if b.Dead || distance(b.Pos, last[id]) > 1 {
				rest[id], last[id] = 0, b.Pos
			}
			longestRest = max(longestRest, rest[id])
			if b.Dead {
				continue
			}
			alive++
			if b.Pos.Y >= galleryHeight {
				high++
			}
			if b.Pos.Y == towerHeight && abs(b.Pos.X) < ferryReach-ferryHalfLength {
				aboard++
			}
		}
	}
	var kills []int
	for e := range ecs.All(m.Server.World(), score) {
		kills = append(kills, score.Get(e).Kills)
	}
	t.Logf("kills %v; of %d s alive, %d were high up and %d on the ferry; the longest rest was %d s", kills, alive, high, aboard, longestRest)
	assert.Positive(t, slices.Min(kills))
	assert.Greater(t, high, alive/4)
	assert.Positive(t, aboard)
	assert.Less(t, longestRest, 10)
}
