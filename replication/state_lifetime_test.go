package replication_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

func TestADeadReferenceIsNullOnBothSides(t *testing.T) {
	type rope struct {
		To     donburi.Entity
		Knots  []donburi.Entity
		ByName map[string]struct{ Of donburi.Entity }
	}
	m := declareWalkGame(t)
	tied := ecs.Component[rope](m.game)
	s := newScenario(t, m.game, cleanNet)
	doomed, lasting, e := s.Server.Spawn(nil, m.position), s.Server.Spawn(nil, m.position), s.Server.Spawn(nil, tied)
	ropeOf := func(to, other donburi.Entity) rope {
		return rope{to, []donburi.Entity{other, to}, map[string]struct{ Of donburi.Entity }{"to": {to}, "other": {other}}}
	}
	stale := doomed.Entity()
	tied.SetValue(e, ropeOf(stale, lasting.Entity()))
	player := s.addPlayer()

	doomed.Remove()
	m.Match = s.Match
	m.inNextTick(func(*ecs.Tick) {
		assert.Equal(t, ropeOf(donburi.Null, lasting.Entity()), tied.GetValue(e), "in the next tick")
	})
	s.Converge()
	assert.Equal(t, ropeOf(donburi.Null, s.copyOf(player, lasting).Entity()), tied.GetValue(s.copyOf(player, e)))

	tied.Get(e).To = stale
	s.Run(time.Second / 10)
	assert.Equal(t, donburi.Null, tied.Get(e).To, "also one that was dead when it was written")
}

func TestOnlyAKindThatSaysSoOutlivesItsOwner(t *testing.T) {
	for name, give := range map[string]func(s scenario, owner *replication.Peer, leave func(), kind donburi.IComponentType) *donburi.Entry{
		"before it leaves": func(s scenario, owner *replication.Peer, leave func(), kind donburi.IComponentType) *donburi.Entry {
			defer leave()
			return s.Server.Spawn(owner, kind)
		},
		"after it has left": func(s scenario, owner *replication.Peer, leave func(), kind donburi.IComponentType) *donburi.Entry {
			leave()
			return s.Server.Spawn(owner, kind)
		},
	} {
		t.Run(name, func(t *testing.T) {
			game := ecs.NewGame("garage")
			truck, hat := ecs.Kind(game, "truck", ecs.OutlivesOwner()), ecs.Kind(game, "hat")
			s := newScenario(t, game, cleanNet)
			onlooker := s.addPlayer()
			for _, kind := range []donburi.IComponentType{truck, hat} {
				driver := s.addPlayer()
				give(s, s.peer(driver), func() { driver.Leave(); s.Run(time.Second) }, kind)
			}
			s.Converge()
			assert.Empty(t, entriesWith(s.Server.World(), hat))
			trucks := entriesWith(onlooker.World(), truck)
			require.Len(t, trucks, 1)
			assert.Equal(t, ecs.Nobody, ecs.Owner(trucks[0]))
		})
	}
}

func TestWhatIsGivenToNoPlayerIsNobodys(t *testing.T) {
	m := startWalkMatch(t, cleanNet)
	e := m.spawnUnowned()
	ecs.SetOwner(e, 77)
	m.Run(time.Second)
	require.True(t, e.Valid())
	assert.Equal(t, ecs.Nobody, ecs.Owner(e))
}

func TestARemovedEntityIsNotTakenForTheOneInItsRow(t *testing.T) {
	m := startWalkMatch(t, cleanNet)
	gone, p := m.spawnUnowned(), m.addPlayer()
	gone.AddComponent(m.velocity)
	successor := m.Server.Spawn(m.peer(p.Client), m.position, m.velocity)
	gone.Remove()
	ecs.SetOwner(gone, 77)
	assert.Equal(t, p.ID(), ecs.Owner(successor))
	for _, e := range []*donburi.Entry{gone, nil} {
		assert.Zero(t, ecs.Owner(e))
		assert.Zero(t, ecs.ID(e))
		assert.False(t, ecs.IsMine(e) || ecs.IsPredicted(e) || ecs.IsInterpolated(e))
	}
}

func TestAKindIsCompleteAsEarlyAsCanBe(t *testing.T) {
	m, brain := declareWalkGame(t), donburi.NewTag("brain")
	crate, world := ecs.Kind(m.game, "crate", ecs.Has(m.position), ecs.ServerHas(brain)), donburi.NewWorld()
	complete := func(e *donburi.Entry) bool { return e.HasComponent(m.position) && e.HasComponent(brain) }
	made, bare := ecs.Create(m.game, world, crate), world.Entry(world.Create(crate))
	require.True(t, complete(made), "on a bare world")
	m.position.Get(made).X = 3

	m.start(netsim.Options{World: world})
	assert.True(t, complete(bare), "once there is a server")
	assert.True(t, complete(world.Entry(world.Create(crate))), "in a server's world")
	p := m.addPlayer()
	m.Converge()
	assert.Len(t, entriesWith(p.World(), crate), 3)
	assert.EqualValues(t, 3, m.position.Get(scenario{m.Match, t}.copyOf(p, made)).X)
}

func TestAReliableKindIsSeenThoughTheServerDespawnsItAtOnce(t *testing.T) {
	game := ecs.NewGame("sparks")
	spark, seen := ecs.Kind(game, "spark", ecs.Reliable()), 0
	s := newScenario(t, game, cleanNet)
	s.addPlayer().OnSpawn(func(*donburi.Entry) { seen++ })
	s.Server.Despawn(s.Server.Spawn(nil, spark))
	s.Run(time.Second)
	assert.Equal(t, 1, seen)
	assert.Empty(t, entriesWith(s.Server.World(), spark))
}

func TestMineIsTheEntityThatWasOwnedFirst(t *testing.T) {
	m := declareWalkGame(t)
	truck := ecs.Kind(m.game, "truck", ecs.Has(m.position, m.velocity))
	parked := m.start(netsim.Options{}).Server.Spawn(nil, truck)
	p := m.addPlayer()
	walker := m.mine(p.Client)
	ecs.SetOwner(parked, p.ID())
	m.Converge()
	assert.Same(t, walker, m.mine(p.Client))
	driven, _ := p.Mine(truck, m.velocity)
	assert.Equal(t, ecs.ID(parked), ecs.ID(driven))
}

func TestAReliableEntityIsSeenOnceThoughItsIndexIsReused(t *testing.T) {
	game := ecs.NewGame("sparks")
	name := ecs.Component[stateName](game, ecs.Latest)
	spark := ecs.Kind(game, "spark", ecs.Has(name), ecs.Reliable())
	s := newScenario(t, game, cleanNet)
	p, sightings := s.addPlayer(), map[ecs.NetID]int{}
	p.OnSpawn(func(e *donburi.Entry) { sightings[ecs.ID(e)]++ })

	first := s.Server.Spawn(nil, spark)
	id := ecs.ID(first)
	s.Until(func() bool { return hasEntity(p, id) })
	p.Conn.Outage(1500 * time.Millisecond) // so the server does not learn that it was seen
	first.Remove()
	s.Run(1300 * time.Millisecond)
	second := ecs.ID(s.Server.Spawn(nil, spark))
	s.Run(5 * time.Second)
	require.Equal(t, map[ecs.NetID]int{id: 1, second: 1}, sightings)
}
