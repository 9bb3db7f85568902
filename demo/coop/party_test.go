package coop

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
)

// farAway is the network that the game's goals are set for.
var farAway = netsim.Conditions{RTT: 150 * time.Millisecond, Jitter: 10 * time.Millisecond, Loss: 0.05}

// party is a match of the game.
type party struct {
	*netsim.Match
	t    *testing.T
	seed uint64
}

func newParty(t *testing.T, seed uint64) party {
	m := netsim.NewMatch(t, rules, &netsim.Options{Conditions: farAway, Seed: seed})
	host(m.Server)
	return party{m, t, seed}
}

// fullParty is four bots, of which the first hosts.
func fullParty(t *testing.T, seed uint64) party {
	p := newParty(t, seed)
	p.automate(p.Host(nil))
	for range 3 {
		p.automate(p.Join(nil))
	}
	return p
}

func (p party) automate(player *netsim.Player) {
	player.Input = bot(player.Client, 4*p.seed+uint64(len(p.Players)))
}

// heroOf waits for a player's hero.
func (p party) heroOf(player *netsim.Player) (me *donburi.Entry) {
	p.Until(func() (ok bool) { me, ok = player.Mine(hero); return ok })
	return me
}

// watch plays for a while, and calls look once a tick.
func (p party) watch(d time.Duration, look func()) {
	for end := p.Elapsed() + d; p.Elapsed() < end; look() {
		p.Run(time.Second / 60)
	}
}

// rest has everyone put down their weapons, and waits for what is on its way.
func (p party) rest() {
	for _, player := range p.Players {
		require.NoError(p.t, player.Err)
		player.Input = nil
	}
	p.Run(4 * time.Second)
}

// foesOf returns the foes in a world.
func foesOf(w donburi.World) map[ecs.NetID]*donburi.Entry {
	foes := map[ecs.NetID]*donburi.Entry{}
	for e := range ecs.All(w, foe) {
		foes[ecs.ID(e)] = e
	}
	return foes
}

// lasting shortens a span for the race detector.
func lasting(d time.Duration) time.Duration {
	if testing.Short() {
		return d / 4
	}
	return d
}
