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
				began := m.lastStamp
				present := slices.DeleteFunc(slices.Clone(m.Players), func(p *netsim.Player) bool { return p.ID() == ecs.Nobody })
				m.playRound()
				m.compare()
				m.checkReliable(began, present)
			}
		})
	}
}

// modelScale is the size of a history. Seeds take them in turn.
type modelScale struct {
	entities int
	// idSpread is how many ids there are for each entity at the start.
	idSpread        int
	players, rounds int
	workers         int // with several, a seed does not play the same way twice
}

var modelScales = []modelScale{
	{entities: 3, idSpread: 1, players: 2, rounds: 3},
	{entities: 10, idSpread: 40, players: 2, rounds: 3},
	{entities: 80, idSpread: 1, players: 2, rounds: 3},
	{entities: 400, idSpread: 6, players: 2, rounds: 2},
	{entities: 10, idSpread: 1, players: 2, rounds: 3},
	{entities: 40, idSpread: 10, players: 2, rounds: 3},
	{entities: 20, idSpread: 8, players: 20, rounds: 1, workers: 3}, // a worker takes 16 peers at a time
}

// model keeps in plain maps what it has done to a match, and knows nothing of how that travels.
type model struct {
	*netsim.Match
	modelScale
	game           *modelGame
	t              *testing.T
	random         *rand.Rand
	usedComponents []donburi.IComponentType   // the components that this history uses
	componentSets  [][]donburi.IComponentType // donburi supports only so many archetypes, so entities start from a few sets
	conditions     netsim.Conditions

	lastStamp  int32 // counts names and writes
	levelStamp int32 // lastStamp at the last change of level
	live       map[int32]*modelEntity
	names      []int32             // of the live, in order
	hidden     map[peerEntity]bool // nil if the server has no rule
	flicker    int64               // if above 0, the rule hides another third of the world every so many ticks
	watched    map[ecs.PeerID][]int32
	away       map[*netsim.Player]time.Duration // until when

	// Facts about the whole history.
	reliableNames []int32        // of the entities of the reliable kind, except those that went with their owner or their level
	exposed       map[int32]bool // it has been watched, or has had a parent or child
	owned, shown  map[peerEntity]bool
	overruledAims map[peerEntity]bool // the player has written an aim that the server had overruled
}

// modelEntity is what the model expects of one entity.
type modelEntity struct {
	name           int32
	entry          *donburi.Entry
	kind           *donburi.ComponentType[donburi.Tag] // or nil
	owner          ecs.PeerID
	values         map[donburi.IComponentType]any
	global         bool
	everHandedOver bool  // it has been handed over
	paid           int32 // by all its owners; not every input arrives
	// Since the last comparison: its owner has written its aim; it was handed over without the server overruling that aim.
	aimWritten, aimInDoubt bool
}

// peerEntity is a map key: a player, and the name of an entity.
type peerEntity struct {
	peer ecs.PeerID
	name int32
}

func newModel(t *testing.T, seed uint64) *model {
	m := &model{
		modelScale: modelScales[seed%uint64(len(modelScales))], t: t, random: rand.New(rand.NewPCG(seed, 1)),
		live: map[int32]*modelEntity{}, watched: map[ecs.PeerID][]int32{}, owned: map[peerEntity]bool{}, away: map[*netsim.Player]time.Duration{},
		exposed: map[int32]bool{}, shown: map[peerEntity]bool{}, overruledAims: map[peerEntity]bool{},
	}
	rules := oneOf(m.random, modelRules{60, 30, true}, modelRules{30, 30, true}, modelRules{20, 10, true}, modelRules{50, 20, true})
	rules.hasInterest = m.random.IntN(3) > 0
	opts := &replication.ServerOptions{Budget: oneOf(m.random, 0, 0, 3<<10, 8<<10, 30<<10), Workers: m.workers, FixedCodes: m.random.IntN(8) == 0}
	if m.entities > 100 {
		opts.Budget *= 3
	}
	m.game = modelGameOf(rules)
	m.Match = netsim.NewMatch(t, m.game.Game, &netsim.Options{Seed: seed, Server: opts})
	if m.random.IntN(2) > 0 {
		m.hidden = map[peerEntity]bool{}
		m.Server.SetView(m.viewRule)
	}
	m.Server.OnLeave(func(p *replication.Peer, _ error) {
		m.forget(func(ent *modelEntity) bool { return ent.owner == p.ID() })
	})
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("after %v of %+v, %+v, budget %d, %+v", m.Elapsed(), m.modelScale, rules, opts.Budget, m.conditions)
		}
	})
	m.chooseComponents()
	m.populate()
	for range m.players {
		m.join()
	}
	return m
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// chooseComponents leaves some components out, so that the others meet more often.
func (m *model) chooseComponents() {
	some := func(all []donburi.IComponentType, percent int) []donburi.IComponentType {
		return slices.DeleteFunc(slices.Clone(all), func(donburi.IComponentType) bool { return m.random.IntN(100) >= percent })
	}
	m.usedComponents = append(some(modelled, oneOf(m.random, 30, 60, 100)), cPulse, oneOf[donburi.IComponentType](m.random, cPosition2D, cPosition3D, cTeam))
	for range oneOf(m.random, 1, 2, 6) {
		m.componentSets = append(m.componentSets, some(m.usedComponents, oneOf(m.random, 10, 30, 60)))
	}
}

// populate spawns the first entities, with gaps of uneven length between their ids.
func (m *model) populate() {
	var fillers []*donburi.Entry
	for range m.entities {
		m.spawn()
		for range int(m.random.ExpFloat64() * float64(m.idSpread-1)) {
			fillers = append(fillers, m.Server.Spawn(nil, cFlag))
		}
	}
	for _, e := range fillers {
		e.Remove()
	}
}

// forget drops from the model the entities that have gone from the server.
func (m *model) forget(gone func(*modelEntity) bool) {
	m.reliableNames = slices.DeleteFunc(m.reliableNames, func(name int32) bool { return m.live[name] != nil && gone(m.live[name]) })
	maps.DeleteFunc(m.live, func(_ int32, ent *modelEntity) bool { return gone(ent) })
	m.names = slices.Sorted(maps.Keys(m.live))
}

func (m *model) metronome() *modelMetronome { return m.game.metronome.Get(m.Server.World()) }

// playRound is one round of random actions, under one set of network conditions.
func (m *model) playRound() {
	const ms = time.Millisecond
	beyondHistory := 36 * time.Second / time.Duration(m.game.sendRate)
	m.conditions = netsim.Conditions{
		RTT: oneOf(m.random, 0, 30*ms, 100*ms, 100*ms, 400*ms, 800*ms, beyondHistory), Jitter: oneOf(m.random, 0, 10*ms, 80*ms, 200*ms),
		Loss: oneOf(m.random, 0, 0.05, 0.3), Burst: oneOf(m.random, 0.0, 0, 6),
		Duplicate: oneOf(m.random, 0, 0.2), Reorder: oneOf(m.random, 0, 0.3),
	}
	m.Network.SetConditions(m.conditions)
	m.metronome().Running, m.flicker = m.random.IntN(4) > 0, oneOf[int64](m.random, 0, 0, 0, 1, 4, 15)
	for end := m.Elapsed() + 2*time.Second + m.conditions.RTT; m.Elapsed() < end; {
		m.randomAction()
		m.Run(time.Duration(m.random.ExpFloat64() * float64(15*ms)))
		m.resume(m.Elapsed())
	}
	m.metronome().Running, m.flicker = false, 0
	m.resume(m.Elapsed() + time.Hour)
}

// compare waits, under the faults as they are, until every side has agreed with the model for a while.
func (m *model) compare() {
	for began, agreed := m.Elapsed(), 0; agreed < 3; agreed++ {
		m.Run(250*time.Millisecond + m.conditions.RTT/3 + m.conditions.Jitter + (m.Elapsed()-began)/16)
		if i := slices.IndexFunc(m.Players, timedOut); i >= 0 {
			m.Players[i].Leave()
			m.join()
		}
		if lines := m.differences(); len(lines) > 0 {
			agreed = -1
			if m.Elapsed()-began > 3*time.Minute {
				m.t.Fatal(strings.Join(lines, "\n"))
			}
		}
	}
	if len(m.live) == 0 {
		m.Converge() // an empty world agrees even with a player that has yet to enter the level
	}
	for _, ent := range m.live {
		ent.aimWritten, ent.aimInDoubt = false, false
	}
}
