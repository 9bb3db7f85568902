package feel

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
)

// BenchmarkReplay reports the median frame of a client with and without a replay. The server pushes every body at every
// tick, so each snapshot causes one. The game's own system only adds a velocity, so nearly all of the time is Oyako's.
func BenchmarkReplay(b *testing.B) {
	for _, bodies := range []int{8, 256} {
		b.Run(fmt.Sprint("bodies=", bodies), func(b *testing.B) {
			m := netsim.NewMatch(b, pushedBodies(bodies), &netsim.Options{Conditions: contactNetwork, Seed: 1})
			p := m.Join(nil)
			m.Run(warmUp)
			var began time.Time
			var with, without []time.Duration
			first := p.Stats().ReplayedTicks
			last := first
			p.Input = func() { began = time.Now() }
			p.Draw = func() {
				took := time.Since(began)
				if replayed := p.Stats().ReplayedTicks; replayed > last {
					with, last = append(with, took), replayed
				} else {
					without = append(without, took)
				}
			}
			for b.Loop() {
				m.Run(time.Second)
			}
			slices.Sort(with)
			slices.Sort(without)
			b.ReportMetric(float64(with[len(with)/2]), "ns/op")
			b.ReportMetric(float64(without[len(without)/2]), "ns/frame-without")
			b.ReportMetric(float64(last-first)/float64(len(with)), "ticks/replay")
		})
	}
}

func pushedBodies(count int) *ecs.Game {
	g, random := ecs.NewGame("replay"), rand.New(rand.NewPCG(1, 2))
	disc := ecs.Component[Disc](g, ecs.PredictedByAll)
	g.AddSystem(func(t *ecs.Tick) {
		for e := range t.Each(disc) {
			d := disc.Get(e)
			d.Pos = d.Pos.Add(d.Vel.Scale(t.Seconds()))
		}
	})
	g.AddServerSystem(func(t *ecs.Tick) {
		for t.World().Len() < count {
			t.Spawn(disc)
		}
		for e := range t.Each(disc) {
			disc.Get(e).Vel.X += random.Float32() - 0.5
		}
	})
	return g
}
