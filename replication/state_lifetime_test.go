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
	p := planParty(t)
	tied := ecs.Component[rope](p.game)
	s := newScene(t, p.game, slowNet)
	doomed, lasting, e := s.Server.Spawn(nil, p.spot), s.Server.Spawn(nil, p.spot), s.Server.Spawn(nil, tied)
	ropeOf := func(to, other donburi.Entity) rope {
		return rope{to, []donburi.Entity{other, to}, map[string]struct{ Of donburi.Entity }{"to": {to}, "other": {other}}}
	}
	stale := doomed.Entity()
	tied.SetValue(e, ropeOf(stale, lasting.Entity()))
	player := s.admit()

	doomed.Remove()
	p.Match = s.Match
	p.once(func(*ecs.Tick) {
		assert.Equal(t, ropeOf(donburi.Null, lasting.Entity()), tied.GetValue(e), "in the next tick")
	})
	s.Converge()
	assert.Equal(t, ropeOf(donburi.Null, s.copyOf(player, lasting).Entity()), tied.GetValue(s.copyOf(player, e)))

	tied.Get(e).To = stale
	s.Run(time.Second / 10)
	assert.Equal(t, donburi.Null, tied.Get(e).To, "also one that was dead when it was written")
}

func TestOnlyAKindThatSaysSoOutlivesItsOwner(t *testing.T) {
	for name, give := range map[string]func(s scene, owner *replication.Peer, leave func(), kind donburi.IComponentType) *donburi.Entry{
		"before it leaves": func(s scene, owner *replication.Peer, leave func(), kind donburi.IComponentType) *donburi.Entry {
			defer leave()
			return s.Server.Spawn(owner, kind)
		},
		"after it has left": func(s scene, owner *replication.Peer, leave func(), kind donburi.IComponentType) *donburi.Entry {
			leave()
			return s.Server.Spawn(owner, kind)
		},
	} {
		t.Run(name, func(t *testing.T) {
			game := ecs.NewGame("garage")
			truck, hat := ecs.Kind(game, "truck", ecs.OutlivesOwner()), ecs.Kind(game, "hat")
			s := newScene(t, game, slowNet)
			onlooker := s.admit()
			for _, kind := range []donburi.IComponentType{truck, hat} {
				driver := s.admit()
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
	p := throwParty(t, fairWeather)
	e := p.prop()
	ecs.SetOwner(e, 77)
	p.Run(time.Second)
	require.True(t, e.Valid())
	assert.Equal(t, ecs.Nobody, ecs.Owner(e))
}

func TestARemovedEntityIsNotTakenForTheOneInItsRow(t *testing.T) {
	p := throwParty(t, fairWeather)
	gone, g := p.prop(), p.guest()
	gone.AddComponent(p.stride)
	heir := p.Server.Spawn(p.peer(g.Client), p.spot, p.stride)
	gone.Remove()
	ecs.SetOwner(gone, 77)
	assert.Equal(t, g.ID(), ecs.Owner(heir))
	for _, e := range []*donburi.Entry{gone, nil} {
		assert.Zero(t, ecs.Owner(e))
		assert.Zero(t, ecs.ID(e))
		assert.False(t, ecs.IsMine(e) || ecs.IsPredicted(e) || ecs.IsInterpolated(e))
	}
}

func TestAKindIsCompleteAsEarlyAsCanBe(t *testing.T) {
	p, brain := planParty(t), donburi.NewTag("brain")
	crate, world := ecs.Kind(p.game, "crate", ecs.Has(p.spot), ecs.ServerHas(brain)), donburi.NewWorld()
	complete := func(e *donburi.Entry) bool { return e.HasComponent(p.spot) && e.HasComponent(brain) }
	made, bare := ecs.Create(p.game, world, crate), world.Entry(world.Create(crate))
	require.True(t, complete(made), "on a bare world")
	p.spot.Get(made).X = 3

	p.begin(netsim.Options{World: world})
	assert.True(t, complete(bare), "once there is a server")
	assert.True(t, complete(world.Entry(world.Create(crate))), "in a server's world")
	g := p.guest()
	p.Converge()
	assert.Len(t, entriesWith(g.World(), crate), 3)
	assert.EqualValues(t, 3, p.spot.Get(scene{p.Match, t}.copyOf(g, made)).X)
}

func TestAReliableKindIsSeenThoughTheServerDespawnsItAtOnce(t *testing.T) {
	game := ecs.NewGame("sparks")
	spark, seen := ecs.Kind(game, "spark", ecs.Reliable()), 0
	s := newScene(t, game, slowNet)
	s.admit().OnSpawn(func(*donburi.Entry) { seen++ })
	s.Server.Despawn(s.Server.Spawn(nil, spark))
	s.Run(time.Second)
	assert.Equal(t, 1, seen)
	assert.Empty(t, entriesWith(s.Server.World(), spark))
}

func TestMineIsTheEntityThatWasOwnedFirst(t *testing.T) {
	p := planParty(t)
	truck := ecs.Kind(p.game, "truck", ecs.Has(p.spot, p.stride))
	parked := p.begin(netsim.Options{}).Server.Spawn(nil, truck)
	g := p.guest()
	walker := p.mine(g.Client)
	ecs.SetOwner(parked, g.ID())
	p.Converge()
	assert.Same(t, walker, p.mine(g.Client))
	driven, _ := g.Mine(truck, p.stride)
	assert.Equal(t, ecs.ID(parked), ecs.ID(driven))
}
