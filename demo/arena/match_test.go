package arena

import (
	"testing"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/systems"
)

var (
	slow  = netsim.Conditions{RTT: 200 * time.Millisecond}
	lossy = netsim.Conditions{RTT: 200 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.2}
)

// match is an arena on a simulated network.
type match struct{ *netsim.Match }

func newMatch(t *testing.T, c netsim.Conditions) match {
	named := func(a replication.Applicant) (replication.Identity, error) {
		return replication.Identity{Name: a.Token}, nil
	}
	m := netsim.NewMatch(t, game, &netsim.Options{Conditions: c, Seed: 1, Server: &replication.ServerOptions{Admit: named}})
	setUpServer(m.Server)
	return match{m}
}

// testPlayer is a player whom a test controls.
type testPlayer struct {
	*netsim.Player
	// Its entity in the server's world, and in its own.
	onServer, onClient *donburi.Entry
	shown              map[Sort]int // how often its view was given each effect
}

// joinAt puts a new player somewhere, without its shield. It aims to the right.
func (m match) joinAt(name string, at vec) *testPlayer {
	f := &testPlayer{Player: m.Join(&netsim.PlayerOptions{Client: &replication.ClientOptions{Token: name}}), shown: map[Sort]int{}}
	effects.Listen(f.World(), func(_ *donburi.Entry, fx Effect) { f.shown[fx.What]++ })
	m.Until(func() (ok bool) {
		f.onClient, ok = f.Mine(player)
		return ok && !body.Get(f.onClient).Dead
	})
	f.onServer, _ = m.Server.Entry(ecs.ID(f.onClient))
	body.Get(f.onServer).Pos = at
	fate.Get(f.onServer).SafeUntil = 0
	systems.Teleport(m.Server, f.onServer)
	m.Run(2 * time.Second)
	return f
}

// sees returns another player as it is on this one's screen.
func (f *testPlayer) sees(other *testPlayer) *donburi.Entry {
	e, _ := f.Entry(ecs.ID(other.onServer))
	return e
}

// hold keeps some keys down for a while.
func (m match) hold(f *testPlayer, k Keys, d time.Duration) {
	keys.SetValue(f.onClient, k)
	m.Run(d)
	keys.SetValue(f.onClient, Keys{})
}

func count(w donburi.World, c donburi.IComponentType) (n int) {
	for range ecs.All(w, c) {
		n++
	}
	return n
}
