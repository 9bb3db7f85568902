package systems_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

// Turner walks in a circle, and now and then takes another.
type Turner struct {
	Pos     Vec2    `net:"step=1/64"`
	Heading float32 `net:"angle,bits=10"`
	turn    float32 // radians a second
}

// addTurners declares Turner, and a system that moves them.
func addTurners(g *ecs.Game) *donburi.ComponentType[Turner] {
	turner, random := ecs.Component[Turner](g), rand.New(rand.NewPCG(1, 1))
	g.AddServerSystem(func(t *ecs.Tick) {
		for e := range t.Each(turner) {
			w := turner.Get(e)
			if w.turn == 0 || random.IntN(90) == 0 {
				w.turn = 4*random.Float32() - 2
			}
			w.Heading = float32(math.Remainder(float64(w.Heading+w.turn/60), 2*math.Pi))
			w.Pos = w.Pos.Add(components.Heading(w.Heading).Scale(4.0 / 60))
		}
	})
	return turner
}

func TestShortLivedEntitiesAreSeenOnAThinLink(t *testing.T) {
	if testing.Short() {
		t.Skip("its share is measured over half a minute of 2,000 entities")
	}
	g := ecs.NewGame("shots")
	turner, shot := addTurners(g), ecs.Tag(g, "shot")
	m := netsim.NewMatch(t, g, &netsim.Options{Conditions: netsim.Conditions{RTT: 100 * ms, Bandwidth: 128 * kbit, Queue: 60 * ms}, Seed: 1})
	for range 2000 {
		m.Server.Spawn(nil, turner)
	}
	p := m.Join(nil)
	m.Run(10 * time.Second)

	drawn := map[ecs.NetID]bool{}
	p.Draw = func() {
		for e := range ecs.All(p.World(), shot) {
			drawn[ecs.ID(e)] = true
		}
	}
	var flying []*donburi.Entry
	for tenth := range 210 {
		if tenth%2 == 0 && tenth < 200 {
			flying = append(flying, m.Server.Spawn(nil, turner, shot))
		}
		if tenth%2 == 1 && tenth >= 5 && len(flying) > 0 {
			flying[0].Remove()
			flying = flying[1:]
		}
		m.Run(100 * ms)
	}
	t.Logf("%d of 100 shots were drawn", len(drawn))
	assert.GreaterOrEqual(t, len(drawn), 90)
}

func TestALongRoundTripStillHasBaselines(t *testing.T) {
	if testing.Short() {
		t.Skip("it compares the bandwidth of two long matches")
	}
	bytesAt := func(rtt time.Duration) float64 {
		g := ecs.NewGame("far", ecs.SendRate(60))
		turner := addTurners(g)
		m := netsim.NewMatch(t, g, &netsim.Options{Conditions: netsim.Conditions{RTT: rtt}, Seed: 1, Server: &replication.ServerOptions{Budget: 1 << 20}})
		for range 300 {
			m.Server.Spawn(nil, turner)
		}
		p := m.Join(nil)
		m.Run(15 * time.Second)
		before := p.Peer().Stats().Sent.Payload
		m.Run(5 * time.Second)
		return float64(p.Peer().Stats().Sent.Payload - before)
	}
	ratio := bytesAt(600*ms) / bytesAt(350*ms)
	t.Logf("%.2f times the bytes", ratio)
	assert.Less(t, ratio, 1.6)
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func TestTagsThatComeAndGoTakeBoundedMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("it plays a large world for over a virtual minute")
	}
	// heaps returns what a server and a client hold after 20 and 40 seconds.
	heaps := func(togglesPerTick int) (early, late float64) {
		empty := liveHeap()
		g, random := ecs.NewGame("tags"), rand.New(rand.NewPCG(1, 1))
		body := ecs.Component[Turner](g)
		var tags []donburi.IComponentType
		for i := range 8 {
			tags = append(tags, ecs.Tag(g, fmt.Sprint("tag", i)))
		}
		var entries []*donburi.Entry
		g.AddServerSystem(func(*ecs.Tick) {
			for range togglesPerTick {
				if e, tag := entries[random.IntN(len(entries))], tags[random.IntN(len(tags))]; e.HasComponent(tag) {
					e.RemoveComponent(tag)
				} else {
					e.AddComponent(tag)
				}
			}
		})
		m := netsim.NewMatch(t, g, &netsim.Options{Conditions: usual, Seed: 1, Server: &replication.ServerOptions{Budget: 1 << 20}})
		for range 2000 {
			entries = append(entries, m.Server.Spawn(nil, body))
		}
		m.Join(nil)
		m.Run(20 * time.Second)
		early = liveHeap() - empty
		m.Run(20 * time.Second)
		late = liveHeap() - empty
		runtime.KeepAlive(m)
		return early, late
	}
	without, _ := heaps(0)
	early, late := heaps(100)
	t.Logf("%.1f MB without tags; with them %.1f MB, and later %.1f MB", without/1e6, early/1e6, late/1e6)
	assert.Less(t, early, 4*without)
	assert.Less(t, late, 1.05*early)
}

func TestEntitiesOfSeveralSortsArriveExactlyInManyDatagrams(t *testing.T) {
	type Word struct{ N uint32 }
	type Pair struct{ A, B uint32 }
	g, random := ecs.NewGame("sorts"), rand.New(rand.NewPCG(1, 1))
	word, pair := ecs.Component[Word](g, ecs.Latest), ecs.Component[Pair](g, ecs.Latest)
	m := netsim.NewMatch(t, g, &netsim.Options{Seed: 1, Server: &replication.ServerOptions{Budget: 1 << 24}})
	m.Server.SetView(func(_ *replication.Peer, e *donburi.Entry) bool { return e.Id()%3 == 0 }) // so they are in a roster
	var entries []*donburi.Entry
	for range 2400 {
		entries = append(entries, m.Server.Spawn(nil, [][]donburi.IComponentType{{word}, {word, pair}}[random.IntN(2)]...))
	}
	p := m.Join(nil)
	m.Run(3 * time.Second)
	for range 20 {
		for _, e := range entries {
			word.Get(e).N = random.Uint32()
		}
		m.Run(200 * ms)
		for _, e := range entries {
			if shown, ok := p.Replica(e); ok {
				require.Equal(t, word.Get(e).N, word.Get(shown).N)
			}
		}
	}
	assert.Equal(t, 800, p.World().Len())
	assert.Zero(t, p.Stats().Dropped)
}
