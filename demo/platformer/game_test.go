package platformer

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
)

var lossy = netsim.Conditions{RTT: 150 * time.Millisecond, Jitter: 25 * time.Millisecond, Loss: 0.05}

func newMatch(t *testing.T, seed uint64, players int) *netsim.Match {
	m := netsim.NewMatch(t, game, &netsim.Options{Conditions: lossy, Seed: seed})
	setUpServer(m.Server)
	for range players {
		p := m.Join(nil)
		m.Until(func() bool { _, ok := p.Mine(body); return ok })
	}
	return m
}

func addBots(m *netsim.Match, seed uint64) {
	for i, p := range m.Players {
		p.Input = newBot(p.Client, seed<<8+uint64(i))
	}
}

// entityOf returns a player's entity in any world.
func entityOf(w donburi.World, p *netsim.Player) *donburi.Entry {
	for e := range ecs.All(w, racer) {
		if ecs.Owner(e) == p.ID() {
			return e
		}
	}
	return nil
}

// placePlayers has the server move the players, facing right, and waits for that to reach them.
func placePlayers(m *netsim.Match, places ...vec) {
	for i, at := range places {
		body.SetValue(entityOf(m.Server.World(), m.Players[i]), Body{Pos: at})
	}
	m.Run(time.Second)
}

func removeAll(m *netsim.Match, c donburi.IComponentType) {
	for _, e := range slices.Collect(ecs.All(m.Server.World(), c)) {
		e.Remove()
	}
}

func hold(p *netsim.Player, k Keys) { p.Input = func() { keys.SetValue(entityOf(p.World(), p), k) } }

func TestEveryCoinCanBeReachedFromEveryStart(t *testing.T) {
	for e := range ecs.All(newMatch(t, 1, 0).Server.World(), coin) {
		for _, at := range spawnPoints {
			assert.NotZero(t, firstMoveToCoin(Body{Pos: at, Grounded: true}, []Coin{*coin.Get(e)}, 0), "%v from %v", coin.Get(e).Pos, at)
		}
	}
}

func TestThreeShotsSendARivalBackPoorer(t *testing.T) {
	m := newMatch(t, 1, 2)
	removeAll(m, monster)
	shooter, victim := m.Players[0], m.Players[1]
	placePlayers(m, kit.V(5, height), kit.V(13, height))
	racer.Get(entityOf(m.Server.World(), victim)).Coins = 10
	hold(shooter, Keys{Fire: true})
	m.Run(4 * time.Second)

	for _, p := range m.Players {
		assert.Equal(t, 10-coinsLostOnDeath, racer.Get(entityOf(p.World(), victim)).Coins)
		assert.Contains(t, spawnPoints, body.Get(entityOf(p.World(), victim)).Pos)
		assert.Equal(t, maxHearts, racer.Get(entityOf(p.World(), shooter)).Hearts)
	}
}

func TestAMonsterBitesUnlessItIsShot(t *testing.T) {
	for fire, left := range map[bool]int{false: maxHearts - 1, true: maxHearts} {
		m := newMatch(t, 1, 1)
		p := m.Players[0]
		body.SetValue(entityOf(m.Server.World(), p), Body{Pos: kit.V(13, height), Left: true})
		hold(p, Keys{Fire: fire})
		m.Run(6 * time.Second)
		assert.Equal(t, left, racer.Get(entityOf(p.World(), p)).Hearts, "firing: %v", fire)
	}
}

func TestTheServerTakesBackAnImpossibleMove(t *testing.T) {
	for name, move := range map[string]vec{"too far": kit.V(20, 0), "into the floor": kit.V(0, 0.3)} {
		m := newMatch(t, 1, 1)
		removeAll(m, monster)
		placePlayers(m, kit.V(5, height))
		p := m.Players[0]
		assert.False(t, validateMove(ecs.Write[Body]{Old: Body{Pos: kit.V(5, height)}, New: &Body{Pos: kit.V(5, height).Add(move)}, Seconds: 0.1}), name)
		body.SetValue(entityOf(p.World(), p), Body{Pos: kit.V(5, height).Add(move)})
		m.Run(time.Second)
		assert.Equal(t, kit.V(5, height), body.Get(entityOf(p.World(), p)).Pos, name)
	}
}

func TestHonestMovesAreNeverRefused(t *testing.T) {
	m := newMatch(t, 2, 1)
	removeAll(m, monster)
	addBots(m, 2)
	p := m.Players[0]
	m.Until(func() bool { return racer.Get(entityOf(p.World(), p)).Coins >= winningCoins })
	peer, _ := m.Server.Peer(p.ID())
	assert.Zero(t, peer.Stats().Overruled)
}

func TestBotsRaceToAWinAndStartAgain(t *testing.T) {
	m := newMatch(t, 1, 4)
	addBots(m, 1)
	seen := m.Players[0].World()
	m.Until(func() bool { return race.Get(seen).Winner != ecs.Nobody })
	t.Log("won after", m.Elapsed())
	m.Until(func() bool { return race.Get(seen).Winner == ecs.Nobody })
	for e := range ecs.All(seen, racer) {
		require.Zero(t, racer.Get(e).Coins)
	}
	m.Converge()
	assert.Empty(t, m.Server.Faults())
}
