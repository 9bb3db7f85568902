package systems_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
)

// An entity that gains or loses a component is interpolated by itself for a moment, and then in bulk again. Neither step may show.

type Runner struct {
	X float64 `net:"step=1/64"`
}

// race is a match whose runners advance by one at every tick.
type race struct {
	*netsim.Match
	runner *donburi.ComponentType[Runner]
	hat    donburi.IComponentType
}

func newRace(t *testing.T, sendRate int) race {
	g := ecs.NewGame("race", ecs.SendRate(sendRate))
	r := race{runner: ecs.Component[Runner](g), hat: ecs.Tag(g, "hat")}
	g.AddServerSystem(func(tick *ecs.Tick) {
		for e := range tick.Each(r.runner) {
			r.runner.Get(e).X = float64(tick.Number())
		}
	})
	r.Match = netsim.NewMatch(t, g, &netsim.Options{Conditions: netsim.Conditions{RTT: 100 * ms, Jitter: 30 * ms}, Seed: 1, FrameRate: 144})
	return r
}

func TestAComponentOfTheClientsOwnDoesNotMakeAnEntityFlashAhead(t *testing.T) {
	r, highlight := newRace(t, 30), donburi.NewTag("highlight")
	e, p := r.Server.Spawn(nil, r.runner), r.Join(nil)
	r.Run(2 * time.Second)
	shown, _ := p.Replica(e)
	p.Draw = func() {
		require.InDelta(t, p.ShownTick(), r.runner.Get(shown).X, 0.1)
		toggle(shown, highlight)
	}
	for range 20 {
		toggle(e, r.hat)
		r.Run(500 * ms)
	}
}

func toggle(e *donburi.Entry, c donburi.IComponentType) {
	if e.HasComponent(c) {
		e.RemoveComponent(c)
	} else {
		e.AddComponent(c)
	}
}

// At 20 snapshots a second a client's history reaches back 1.6 s, so the row that an entity sets out from is older than that.
func TestAnEntityThatGainsAComponentAfterALongOutageDoesNotStepBack(t *testing.T) {
	r := newRace(t, 20)
	var runners []*donburi.Entry
	for range 30 {
		runners = append(runners, r.Server.Spawn(nil, r.runner))
	}
	p := r.Join(nil)
	r.Run(2 * time.Second)
	last := map[donburi.Entity]float64{}
	p.Draw = func() {
		for e := range ecs.All(p.World(), r.runner) {
			x := r.runner.Get(e).X
			require.GreaterOrEqual(t, x, last[e.Entity()]-1e-3, "at tick %.2f", p.ShownTick())
			last[e.Entity()] = x
		}
	}
	p.Conn.Outage(1900 * ms)
	r.Run(1900 * ms)
	for _, e := range runners { // one of them gains it while it is on its way to the first row after the outage
		e.AddComponent(r.hat)
		r.Run(20 * ms)
	}
	r.Run(time.Second)
}
