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

	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

var (
	modelSeeds = flag.Int("seeds", 3*len(modelScales), "how many random histories to compare with the model")
	firstSeed  = flag.Int("firstseed", 0, "the seed of the first of them")
)

func TestRandomHistoriesMatchAModel(t *testing.T) {
	seeds := *modelSeeds
	if testing.Short() {
		seeds = min(seeds, 3)
	}
	for seed := *firstSeed; seed < *firstSeed+seeds; seed++ {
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
	workers         int
	// calm says that the network is good but for one break at a time, so that motion and recovery can be judged.
	calm bool
}

var modelScales = []modelScale{
	{entities: 3, idSpread: 1, players: 2, rounds: 3},
	{entities: 6, idSpread: 1, players: 2, rounds: 1, calm: true},
	{entities: 10, idSpread: 40, players: 2, rounds: 2},
	{entities: 80, idSpread: 1, players: 2, rounds: 2},
	{entities: 3, idSpread: 1, players: 1, rounds: 1, calm: true},
	{entities: 3, idSpread: 1, players: 2, rounds: 2},
	{entities: 10, idSpread: 1, players: 2, rounds: 3},
	{entities: 3, idSpread: 20, players: 2, rounds: 1, calm: true},
	{entities: 400, idSpread: 6, players: 2, rounds: 1},
	{entities: 6, idSpread: 1, players: 1, rounds: 3},
	{entities: 20, idSpread: 1, players: 2, rounds: 1, calm: true},
	{entities: 40, idSpread: 10, players: 2, rounds: 2},
	{entities: 6, idSpread: 8, players: 2, rounds: 2},
	{entities: 3, idSpread: 1, players: 2, rounds: 1, calm: true},
	{entities: 10, idSpread: 8, players: 18, rounds: 1, workers: 3}, // a worker takes 16 peers at a time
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
	dormantPercent int                        // of the entities
	conditions     netsim.Conditions
	playerOf       map[*netsim.Player]*modelPlayer
	// changesPace says that the server pauses and slows the game, and players change their input delays. The tills
	// then get no presses or coins, since they expect each to count at the tick that follows its frame.
	changesPace bool
	acting      bool     // a round is under way, and players press their keys
	narrowed    bool     // a calm history's link is too narrow, or has lately been
	breaks      []string // what has been done to the network and the machines, for the report of a failure

	lastStamp int32 // counts names and writes
	live      map[int32]*modelEntity
	names     []int32             // of the live, in order
	hidden    map[peerEntity]bool // nil if the server has no rule
	flicker   int64               // if above 0, the rule hides another third of the world every so many ticks
	watched   map[ecs.PeerID][]int32
	away      map[*netsim.Player]time.Duration // until when

	levels     []*modelLevel // the last is the server's
	traps      map[int32]*laidTrap
	families   []*modelFamily
	references map[int32]*referenceWrite // by stamp
	tills      map[ecs.PeerID]*till
	walkers    []*walker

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
	family         *modelFamily // or nil
	global         bool
	everHandedOver bool  // it has been handed over
	paid           int32 // by all its owners; not every input arrives
	// Since the last comparison: its owner has written its aim; it was handed over without the server overruling that aim.
	aimWritten, aimInDoubt bool
	writtenLocally         bool // in this round, a client has written to its copy of cInitialOnly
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
		playerOf: map[*netsim.Player]*modelPlayer{}, levels: []*modelLevel{{}}, traps: map[int32]*laidTrap{},
		references: map[int32]*referenceWrite{}, tills: map[ecs.PeerID]*till{},
	}
	rules := oneOf(m.random, modelRules{tickRate: 60, sendRate: 30}, modelRules{tickRate: 30, sendRate: 30},
		modelRules{tickRate: 20, sendRate: 10}, modelRules{tickRate: 50, sendRate: 20})
	rules.predictsOthers = seed/uint64(len(modelScales))%3 == 2
	m.changesPace = !m.calm && seed >= uint64(len(modelScales)) && seed%2 == 1
	rules.hasInterest = m.random.IntN(3) > 0
	opts := &replication.ServerOptions{Budget: oneOf(m.random, 0, 0, 3<<10, 8<<10, 30<<10), Workers: m.workers}
	// Codes are learnt from the peers that the first worker happens to take, so with several a seed would not repeat.
	opts.FixedCodes = m.random.IntN(8) == 0 || m.workers > 1
	if m.entities > 100 {
		opts.Budget *= 3
	}
	if m.calm {
		opts.Budget = 0
	}
	m.game = modelGameOf(rules)
	m.Match = netsim.NewMatch(t, m.game.Game, &netsim.Options{Seed: seed, Server: opts})
	*m.game.model.Get(m.Server.World()) = m
	if m.random.IntN(2) > 0 {
		m.hidden = map[peerEntity]bool{}
		m.Server.SetView(m.viewRule)
	}
	m.Server.OnJoin(m.spawnTill)
	m.Server.OnLeave(func(p *replication.Peer, _ error) {
		delete(m.tills, p.ID())
		m.forget(func(ent *modelEntity) bool { return ent.owner == p.ID() })
	})
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("after %v of %+v, %+v, budget %d, %+v", m.Elapsed(), m.modelScale, rules, opts.Budget, m.conditions)
			t.Logf("the last breaks:\n%s", strings.Join(m.breaks[max(len(m.breaks)-12, 0):], "\n"))
		}
	})
	m.dormantPercent = oneOf(m.random, 0, 50, 90)
	m.chooseComponents()
	m.populate()
	if m.calm {
		m.spawnWalkers()
		m.setConditions(m.goodConditions())
	}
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
	for _, f := range m.families {
		f.split = f.split || slices.ContainsFunc(f.members, gone)
	}
	maps.DeleteFunc(m.live, func(_ int32, ent *modelEntity) bool { return gone(ent) })
	m.names = slices.Sorted(maps.Keys(m.live))
}

func (m *model) metronome() *modelMetronome { return m.game.metronome.Get(m.Server.World()) }

// playRound is one round of random actions and faults.
func (m *model) playRound() {
	m.acting = true
	m.metronome().Running, m.flicker = m.random.IntN(4) > 0, oneOf[int64](m.random, 0, 0, 0, 1, 4, 15)
	if m.calm {
		m.playBreaks()
	} else {
		m.setConditions(m.roughConditions())
		m.act(2*time.Second + m.conditions.RTT)
	}
	m.acting = false
	m.Server.Unpause()
	require.NoError(m.t, m.Server.SetSpeed(1))
	m.metronome().Running, m.flicker = false, 0
	m.resume(m.Elapsed() + time.Hour)
	m.undoLocalWrites()
}

// act does random actions for a while.
func (m *model) act(d time.Duration) {
	meanPause := 15 * time.Millisecond
	if m.calm {
		meanPause *= 3
	}
	for end := m.Elapsed() + d; m.Elapsed() < end; {
		m.randomAction()
		if m.changesPace && m.random.IntN(15) == 0 {
			m.changePace()
		}
		m.Run(min(time.Duration(m.random.ExpFloat64()*float64(meanPause)), end-m.Elapsed()))
		m.resume(m.Elapsed())
	}
}

// compare waits, under the faults as they are, until every side has agreed with the model for a while.
func (m *model) compare() {
	firstTick := m.Server.Tick()
	for began, agreed := m.Elapsed(), 0; agreed < 3; agreed++ {
		m.Run(250*time.Millisecond + m.conditions.RTT/3 + m.conditions.Jitter + (m.Elapsed()-began)/16)
		if i := slices.IndexFunc(m.Players, timedOut); i >= 0 {
			m.Players[i].Leave()
			m.join()
		}
		if lines := m.differences(firstTick); len(lines) > 0 {
			agreed = -1
			if m.Elapsed()-began > 3*time.Minute {
				m.t.Fatal(strings.Join(lines, "\n"))
			}
		}
	}
	for _, ent := range m.live {
		ent.aimWritten, ent.aimInDoubt = false, false
	}
}
