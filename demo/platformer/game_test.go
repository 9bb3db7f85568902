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

var rough = netsim.Conditions{RTT: 150 * time.Millisecond, Jitter: 25 * time.Millisecond, Loss: 0.05}

func open(t *testing.T, seed uint64, players int) *netsim.Match {
	m := netsim.NewMatch(t, game, &netsim.Options{Conditions: rough, Seed: seed})
	host(m.Server)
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

// in returns a player's entity in any world.
func in(w donburi.World, p *netsim.Player) *donburi.Entry {
	for e := range ecs.All(w, racer) {
		if ecs.Owner(e) == p.ID() {
			return e
		}
	}
	return nil
}

// stage has the server put the players at some places, facing right, and waits for them to hear of it.
func stage(m *netsim.Match, places ...vec) {
	for i, at := range places {
		body.SetValue(in(m.Server.World(), m.Players[i]), Body{Pos: at})
	}
	m.Run(time.Second)
}

func remove(m *netsim.Match, c donburi.IComponentType) {
	for _, e := range slices.Collect(ecs.All(m.Server.World(), c)) {
		e.Remove()
	}
}

func hold(p *netsim.Player, k Keys) { p.Input = func() { keys.SetValue(in(p.World(), p), k) } }

func TestEveryCoinCanBeReachedFromEveryStart(t *testing.T) {
	for e := range ecs.All(open(t, 1, 0).Server.World(), coin) {
		for _, at := range starts {
			assert.NotZero(t, route(Body{Pos: at, Grounded: true}, []Coin{*coin.Get(e)}, 0), "%v from %v", coin.Get(e).Pos, at)
		}
	}
}

func TestThreeShotsSendARivalBackPoorer(t *testing.T) {
	m := open(t, 1, 2)
	remove(m, monster)
	shooter, victim := m.Players[0], m.Players[1]
	stage(m, kit.V(5, height), kit.V(13, height))
	racer.Get(in(m.Server.World(), victim)).Coins = 10
	hold(shooter, Keys{Fire: true})
	m.Run(4 * time.Second)

	for _, p := range m.Players {
		assert.Equal(t, 10-forfeit, racer.Get(in(p.World(), victim)).Coins)
		assert.Contains(t, starts, body.Get(in(p.World(), victim)).Pos)
		assert.Equal(t, hearts, racer.Get(in(p.World(), shooter)).Hearts)
	}
}

func TestAMonsterBitesUnlessItIsShot(t *testing.T) {
	for fire, left := range map[bool]int{false: hearts - 1, true: hearts} {
		m := open(t, 1, 1)
		p := m.Players[0]
		body.SetValue(in(m.Server.World(), p), Body{Pos: kit.V(13, height), Left: true})
		hold(p, Keys{Fire: fire})
		m.Run(6 * time.Second)
		assert.Equal(t, left, racer.Get(in(p.World(), p)).Hearts, "firing: %v", fire)
	}
}

func TestTheServerTakesBackAnImpossibleMove(t *testing.T) {
	for name, move := range map[string]vec{"too far": kit.V(20, 0), "into the floor": kit.V(0, 0.3)} {
		m := open(t, 1, 1)
		remove(m, monster)
		stage(m, kit.V(5, height))
		p := m.Players[0]
		assert.False(t, plausible(ecs.Write[Body]{Old: Body{Pos: kit.V(5, height)}, New: &Body{Pos: kit.V(5, height).Add(move)}, Seconds: 0.1}), name)
		body.SetValue(in(p.World(), p), Body{Pos: kit.V(5, height).Add(move)})
		m.Run(time.Second)
		assert.Equal(t, kit.V(5, height), body.Get(in(p.World(), p)).Pos, name)
	}
}

func TestHonestMovesAreNeverRefused(t *testing.T) {
	m := open(t, 2, 1)
	remove(m, monster)
	addBots(m, 2)
	p := m.Players[0]
	m.Until(func() bool { return racer.Get(in(p.World(), p)).Coins >= winningCoins })
	peer, _ := m.Server.Peer(p.ID())
	assert.Zero(t, peer.Stats().Overruled)
}

func TestBotsRaceToAWinAndStartAgain(t *testing.T) {
	m := open(t, 1, 4)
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
