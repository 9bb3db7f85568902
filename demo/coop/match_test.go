package coop

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
)

// targetNetwork is the network that the game's goals are set for.
var targetNetwork = netsim.Conditions{RTT: 150 * time.Millisecond, Jitter: 10 * time.Millisecond, Loss: 0.05}

// match is the game on a simulated network.
type match struct {
	*netsim.Match
	t    *testing.T
	seed uint64
}

func newMatch(t *testing.T, seed uint64) match {
	m := netsim.NewMatch(t, game, &netsim.Options{Conditions: targetNetwork, Seed: seed})
	setUpServer(m.Server)
	return match{m, t, seed}
}

// newBotMatch is four bots, of which the first hosts.
func newBotMatch(t *testing.T, seed uint64) match {
	p := newMatch(t, seed)
	p.addBot(p.Host(nil))
	for range 3 {
		p.addBot(p.Join(nil))
	}
	return p
}

func (p match) addBot(player *netsim.Player) {
	player.Input = newBot(player.Client, 4*p.seed+uint64(len(p.Players)))
}

// heroOf waits for a player's hero.
func (p match) heroOf(player *netsim.Player) (me *donburi.Entry) {
	p.Until(func() (ok bool) {
		me, ok = player.Mine(hero)
		return ok
	})
	return me
}

// watch plays for a while, and calls look once a tick.
func (p match) watch(d time.Duration, look func()) {
	for end := p.Elapsed() + d; p.Elapsed() < end; look() {
		p.Run(time.Second / 60)
	}
}

// stopBots ends all input, and waits for the hits that are still on their way.
func (p match) stopBots() {
	for _, player := range p.Players {
		require.NoError(p.t, player.Err)
		player.Input = nil
	}
	p.Run(4 * time.Second)
}

// enemiesIn returns the enemies in a world.
func enemiesIn(w donburi.World) map[ecs.NetID]*donburi.Entry {
	enemies := map[ecs.NetID]*donburi.Entry{}
	for e := range ecs.All(w, enemy) {
		enemies[ecs.ID(e)] = e
	}
	return enemies
}

// testDuration shortens a span for the race detector.
func testDuration(d time.Duration) time.Duration {
	if testing.Short() {
		return d / 4
	}
	return d
}
