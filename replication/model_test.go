package replication_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

var (
	modelSeeds = flag.Int("seeds", 2*len(modelScales), "how many random histories to compare with the model")
	firstSeed  = flag.Int("firstseed", 0, "the seed of the first of them")
)

func TestRandomHistoriesMatchAModel(t *testing.T) {
	seeds := *modelSeeds
	if testing.Short() {
		seeds = min(seeds, 3)
	}
	chosen := []int{757} // it removes a predicted component while the shown time is behind
	for i := range seeds {
		chosen = append(chosen, *firstSeed+i)
	}
	for _, seed := range chosen {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			m := newModel(t, uint64(seed))
			for range m.rounds {
				began := m.clock
				present := slices.DeleteFunc(slices.Clone(m.Players), func(p *netsim.Player) bool { return p.ID() == ecs.Nobody })
				m.play()
				m.compare()
				m.checkSparks(began, present)
			}
		})
	}
}

// modelScale is the size of a history. Seeds take them in turn.
type modelScale struct {
	things int
	// scatter is how many ids there are for each thing at the start.
	scatter         int
	players, rounds int
	workers         int // with several, a seed does not play the same way twice
}

var modelScales = []modelScale{
	{things: 3, scatter: 1, players: 2, rounds: 3},
	{things: 10, scatter: 40, players: 2, rounds: 3},
	{things: 80, scatter: 1, players: 2, rounds: 3},
	{things: 400, scatter: 6, players: 2, rounds: 2},
	{things: 10, scatter: 1, players: 2, rounds: 3},
	{things: 40, scatter: 10, players: 2, rounds: 3},
	{things: 20, scatter: 8, players: 20, rounds: 1, workers: 3}, // a worker takes 16 peers at a time
}

// model keeps in plain maps what it has done to a match, and knows nothing of how that travels.
type model struct {
	*netsim.Match
	modelScale
	game    *modelGame
	t       *testing.T
	random  *rand.Rand
	palette []donburi.IComponentType   // the components that this history uses
	outfits [][]donburi.IComponentType // donburi bears only so many archetypes, so entities start from a few sets
	weather netsim.Conditions

	clock   int32 // counts names and writes
	level   int32 // the clock at the last change of level
	live    map[int32]*thing
	names   []int32           // of the live, in order
	hidden  map[sighting]bool // nil if the server has no rule
	flicker int64             // if above 0, the rule hides another third of the world every so many ticks
	watched map[ecs.PeerID][]int32
	away    map[*netsim.Player]time.Duration // until when

	// What has been so at any time.
	sparks       []int32        // but for those that went with their owner or their level
	exposed      map[int32]bool // watched, or in a family
	owned, shown map[sighting]bool
	futile       map[sighting]bool // the player has written an aim that the server had overruled
}

type thing struct {
	name   int32
	entry  *donburi.Entry
	kind   *donburi.ComponentType[donburi.Tag] // or nil
	owner  ecs.PeerID
	values map[donburi.IComponentType]any
	always bool
	traded bool  // it has been handed over
	paid   int32 // by all its owners; not every input arrives
	// Since the last comparison: its owner has written its aim; it was handed over with the aim as it stood.
	aimed, handed bool
}

type sighting struct {
	peer ecs.PeerID
	name int32
}

func newModel(t *testing.T, seed uint64) *model {
	m := &model{
		modelScale: modelScales[seed%uint64(len(modelScales))], t: t, random: rand.New(rand.NewPCG(seed, 1)),
		live: map[int32]*thing{}, watched: map[ecs.PeerID][]int32{}, owned: map[sighting]bool{}, away: map[*netsim.Player]time.Duration{},
		exposed: map[int32]bool{}, shown: map[sighting]bool{}, futile: map[sighting]bool{},
	}
	rules := oneOf(m.random, modelRules{60, 30, true}, modelRules{30, 30, true}, modelRules{20, 10, true}, modelRules{50, 20, true})
	rules.selects = m.random.IntN(3) > 0
	opts := &replication.ServerOptions{Budget: oneOf(m.random, 0, 0, 3<<10, 8<<10, 30<<10), Workers: m.workers, FixedCodes: m.random.IntN(8) == 0}
	if m.things > 100 {
		opts.Budget *= 3
	}
	m.game = modelGameOf(rules)
	m.Match = netsim.NewMatch(t, m.game.Game, &netsim.Options{Seed: seed, Server: opts})
	if m.random.IntN(2) > 0 {
		m.hidden = map[sighting]bool{}
		m.Server.SetView(m.rule)
	}
	m.Server.OnLeave(func(p *replication.Peer, _ error) {
		m.forget(func(th *thing) bool { return th.owner == p.ID() })
	})
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("after %v of %+v, %+v, budget %d, %+v", m.Elapsed(), m.modelScale, rules, opts.Budget, m.weather)
		}
	})
	m.choosePalette()
	m.populate()
	for range m.players {
		m.join()
	}
	return m
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// choosePalette leaves some components out, so that the others meet more often.
func (m *model) choosePalette() {
	some := func(all []donburi.IComponentType, percent int) []donburi.IComponentType {
		return slices.DeleteFunc(slices.Clone(all), func(donburi.IComponentType) bool { return m.random.IntN(100) >= percent })
	}
	m.palette = append(some(modelled, oneOf(m.random, 30, 60, 100)), mPulse, oneOf[donburi.IComponentType](m.random, mFlat, mSolid, mTeam))
	for range oneOf(m.random, 1, 2, 6) {
		m.outfits = append(m.outfits, some(m.palette, oneOf(m.random, 10, 30, 60)))
	}
}

// populate spawns the first things, with gaps of uneven length between their ids.
func (m *model) populate() {
	var fillers []*donburi.Entry
	for range m.things {
		m.spawn()
		for range int(m.random.ExpFloat64() * float64(m.scatter-1)) {
			fillers = append(fillers, m.Server.Spawn(nil, yFlag))
		}
	}
	for _, e := range fillers {
		e.Remove()
	}
}

// forget drops from the model the things that have gone from the server.
func (m *model) forget(gone func(*thing) bool) {
	m.sparks = slices.DeleteFunc(m.sparks, func(name int32) bool { return m.live[name] != nil && gone(m.live[name]) })
	maps.DeleteFunc(m.live, func(_ int32, th *thing) bool { return gone(th) })
	m.names = slices.Sorted(maps.Keys(m.live))
}

func (m *model) metronome() *modelMetronome { return m.game.metronome.Get(m.Server.World()) }

// play is one round of acts, in one weather.
func (m *model) play() {
	const ms = time.Millisecond
	beyondHistory := 36 * time.Second / time.Duration(m.game.sendRate)
	m.weather = netsim.Conditions{
		RTT: oneOf(m.random, 0, 30*ms, 100*ms, 100*ms, 400*ms, 800*ms, beyondHistory), Jitter: oneOf(m.random, 0, 10*ms, 80*ms, 200*ms),
		Loss: oneOf(m.random, 0, 0.05, 0.3), Burst: oneOf(m.random, 0.0, 0, 6),
		Duplicate: oneOf(m.random, 0, 0.2), Reorder: oneOf(m.random, 0, 0.3),
	}
	m.Network.SetConditions(m.weather)
	m.metronome().Running, m.flicker = m.random.IntN(4) > 0, oneOf[int64](m.random, 0, 0, 0, 1, 4, 15)
	for end := m.Elapsed() + 2*time.Second + m.weather.RTT; m.Elapsed() < end; {
		m.act()
		m.Run(time.Duration(m.random.ExpFloat64() * float64(15*ms)))
		m.resume(m.Elapsed())
	}
	m.metronome().Running, m.flicker = false, 0
	m.resume(m.Elapsed() + time.Hour)
}

// compare waits, under the faults as they are, until every side has agreed with the model for a while.
func (m *model) compare() {
	for began, agreed := m.Elapsed(), 0; agreed < 3; agreed++ {
		m.Run(250*time.Millisecond + m.weather.RTT/3 + m.weather.Jitter + (m.Elapsed()-began)/16)
		if i := slices.IndexFunc(m.Players, timedOut); i >= 0 {
			m.Players[i].Leave()
			m.join()
		}
		if lines := m.differences(); len(lines) > 0 {
			if agreed = -1; m.Elapsed()-began > 3*time.Minute {
				m.t.Fatal(strings.Join(lines, "\n"))
			}
		}
	}
	if len(m.live) == 0 {
		m.Converge() // an empty world agrees even with a player that has yet to enter the level
	}
	for _, th := range m.live {
		th.aimed, th.handed = false, false
	}
}
