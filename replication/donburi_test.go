package replication_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/systems"
)

// Asked for the entry of a removed entity, donburi makes that of its living heir pass for the removed one.
func TestLookingUpARemovedEntityDoesNotHarmItsHeir(t *testing.T) {
	game := ecs.NewGame("heirs")
	level := ecs.Component[stamped](game)
	s := newScene(t, game, slowNet)
	p, first := s.admit(), s.Server.Spawn(nil, level)
	s.Converge()
	stale, staleCopy := first.Entity(), s.copyOf(p, first).Entity()
	first.Remove()
	s.Converge()
	id := ecs.ID(s.Server.Spawn(nil, level))
	s.Converge()
	spoil := func() {
		s.Server.World().Entry(stale)
		p.World().Entry(staleCopy)
	}

	spoil()
	heir, _ := s.Server.Entry(id)
	assert.True(t, heir.Valid())
	assert.True(t, holds(p, id))
	spoil()
	s.Server.ChangeLevel("next")
	s.Run(time.Second)
	assert.Zero(t, s.Server.World().Len())
	assert.Zero(t, p.World().Len())
}

func TestWhatOnCreateSetsOnASpawnedEntityLasts(t *testing.T) {
	p := throwParty(t, fairWeather)
	g, heard := p.guest(), 0
	listen := func(w donburi.World, e donburi.Entity) {
		systems.Teleport(g.Client, w.Entry(e))
		ecs.SetOwner(w.Entry(e), g.ID())
		p.ordered.OnEntity(w.Entry(e), func(*ecs.Tick, ecs.Received[memo]) { heard++ })
	}
	p.Server.World().OnCreate(listen)
	g.World().OnCreate(listen)
	e := p.prop()
	p.Converge()
	assert.Equal(t, g.ID(), ecs.Owner(e))
	p.say(p.ordered, p.Server, ecs.ToEntity(e), 1)
	p.say(p.ordered, g.Client, ecs.ToEntity(scene{p.Match, t}.copyOf(g, e)), 2)
	p.Run(time.Second)
	assert.Equal(t, 2, heard)
}

func TestASparkDespawnedInOnRemoveIsSeenAndGoes(t *testing.T) {
	game := ecs.NewGame("sparks")
	spark, seen, left := ecs.Kind(game, "spark", ecs.Reliable()), 0, 2
	s := newScene(t, game, slowNet)
	s.admit().OnSpawn(func(*donburi.Entry) { seen++ })
	flash := func() { s.Server.Despawn(s.Server.Spawn(nil, spark)) }
	s.Server.World().OnRemove(func(donburi.World, donburi.Entity) {
		if left--; left >= 0 {
			flash()
		}
	})
	flash()
	s.Run(time.Second)
	assert.Equal(t, 3, seen)
	assert.Zero(t, s.Server.World().Len())
}

func TestAClientMaySpawnWhatIsTaggedLocal(t *testing.T) {
	p, spawned := planParty(t), false
	p.game.AddClientSystem(func(t *ecs.Tick) { spawned = t.Spawn(ecs.Local, p.spot).HasComponent(p.spot) })
	p.begin(netsim.Options{}).guest()
	assert.True(t, spawned)
}

func TestSystemsBearAnEntityThatHasJustBeenRemoved(t *testing.T) {
	p := throwParty(t, fairWeather)
	me := p.avatar(p.guest().Client)
	p.once(func(tick *ecs.Tick) {
		gone := p.prop()
		gone.Remove()
		require.NotPanics(t, func() {
			systems.Teleport(tick, gone)
			systems.Rand(tick, gone)
			assert.False(t, systems.Interact(tick, me, gone) || systems.Interact(tick, gone, me))
			_, there := systems.Seen(tick, me, gone, p.spot)
			assert.False(t, there)
			present, _ := systems.Seen(tick, gone, me, p.spot)
			assert.Equal(t, p.spot.GetValue(me), present)
		})
		assert.Contains(t, panicOf(func() { p.ordered.OnEntity(gone, nil) }), "not replicated")
	})
}

func TestAnInterfaceIsRefusedByName(t *testing.T) {
	assert.Contains(t, panicOf(func() { ecs.LocalResource[fmt.Stringer](ecs.NewGame("any")) }), "fmt.Stringer is an interface")
}

func panicOf(f func()) (text string) {
	defer func() { text = fmt.Sprint(recover()) }()
	f()
	return ""
}
