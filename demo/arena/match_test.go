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

type match struct{ *netsim.Match }

func newMatch(t *testing.T, c netsim.Conditions) match {
	named := func(a replication.Applicant) (replication.Identity, error) {
		return replication.Identity{Name: a.Token}, nil
	}
	m := netsim.NewMatch(t, game, &netsim.Options{Conditions: c, Seed: 1, Server: &replication.ServerOptions{Admit: named}})
	host(m.Server)
	return match{m}
}

// A fighter is a player whom a test controls.
type fighter struct {
	*netsim.Player
	// truth is its entity on the server, and self the one on its own screen.
	truth, self *donburi.Entry
	shown       map[Sort]int
}

// enter puts a new player somewhere, without its shield. It aims to the right.
func (m match) enter(name string, at vec) *fighter {
	f := &fighter{Player: m.Join(&netsim.PlayerOptions{Client: &replication.ClientOptions{Token: name}}), shown: map[Sort]int{}}
	watching.Get(f.World()).show = func(_ *donburi.Entry, fx Effect) { f.shown[fx.What]++ }
	m.Until(func() (ok bool) {
		f.self, ok = f.Mine(player)
		return ok && !body.Get(f.self).Dead
	})
	f.truth, _ = m.Server.Entry(ecs.ID(f.self))
	body.Get(f.truth).Pos, fate.Get(f.truth).SafeUntil = at, 0
	systems.Teleport(m.Server, f.truth)
	m.Run(2 * time.Second)
	return f
}

// sees returns another player as it is on this one's screen.
func (f *fighter) sees(other *fighter) *donburi.Entry {
	e, _ := f.Entry(ecs.ID(other.truth))
	return e
}

// hold keeps some keys down for a while.
func (m match) hold(f *fighter, k Keys, d time.Duration) {
	keys.SetValue(f.self, k)
	m.Run(d)
	keys.SetValue(f.self, Keys{})
}

func count(w donburi.World, c donburi.IComponentType) (n int) {
	for range ecs.All(w, c) {
		n++
	}
	return n
}
