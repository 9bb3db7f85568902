package replication_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"
	"github.com/yohamta/donburi/filter"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/systems"
)

type (
	level   struct{ Height float32 }
	keyRing struct {
		Door   donburi.Entity
		Spares []donburi.Entity
	}
)

// town is a match with one player, and a dormant kind.
type town struct {
	*netsim.Match
	t                    *testing.T
	game                 *ecs.Game
	player               *netsim.Player
	water, slow, initial *donburi.ComponentType[level]
	drifting             *donburi.ComponentType[level]
	keys                 *donburi.ComponentType[keyRing]
	well                 *donburi.ComponentType[donburi.Tag]
}

// newTown calls each of declare before the match starts.
func newTown(t *testing.T, declare ...func(*town)) *town {
	g := ecs.NewGame("town")
	w := &town{
		t: t, game: g, keys: ecs.Component[keyRing](g),
		water:    ecs.Component[level](g, ecs.Name("Water"), systems.LagCompensated(time.Second)),
		slow:     ecs.Component[level](g, ecs.Name("Slow"), ecs.Latest, systems.Throttle(2)),
		initial:  ecs.Component[level](g, ecs.Name("Initial"), ecs.ClientSimulated),
		drifting: ecs.Component[level](g, ecs.Name("Drifting"), ecs.ClientSimulated, systems.Simulate(func(*level, float32) {}, 0.01)),
	}
	w.well = ecs.Kind(g, "well", ecs.Has(w.water), ecs.Dormant(), ecs.OutlivesOwner())
	for _, f := range declare {
		f(w)
	}
	w.Match = netsim.NewMatch(t, g, &netsim.Options{Conditions: netsim.Conditions{RTT: 100 * time.Millisecond}})
	w.player = w.Join(nil)
	w.settle()
	return w
}

func (w *town) settle() { w.Run(time.Second) }

func (w *town) spawnWell(components ...donburi.IComponentType) *donburi.Entry {
	e := w.Server.Spawn(nil, append(components, w.well)...)
	w.settle()
	return e
}

// copyOf lets the match settle, and returns the player's copy of an entity.
func (w *town) copyOf(e *donburi.Entry) *donburi.Entry {
	w.t.Helper()
	w.settle()
	seen, ok := w.player.Replica(e)
	require.True(w.t, ok)
	return seen
}

// isRead writes to an entity without a mark, and reports whether the player hears of it.
func (w *town) isRead(e *donburi.Entry) bool {
	w.t.Helper()
	w.settle()
	w.water.Get(e).Height++
	return w.water.GetValue(w.copyOf(e)) == w.water.GetValue(e)
}

func TestADormantKindIsDormantHoweverItIsCreated(t *testing.T) {
	w := newTown(t)
	world := w.Server.World()
	original := w.spawnWell()
	for name, e := range map[string]*donburi.Entry{
		"Spawn":            w.Server.Spawn(nil, w.well),
		"donburi's Create": world.Entry(world.Create(w.well)),
		"ecs.Create":       ecs.Create(w.game, world, w.well),
		"as a copy":        world.Entry(world.Create(original.Archetype().ComponentTypes()...)),
	} {
		assert.False(t, w.isRead(e), name)
	}
}

func TestADormantEntityIsReadOnceForEachMark(t *testing.T) {
	w := newTown(t)
	e := w.Server.Spawn(nil, w.well)
	w.water.Get(e).Height = 1
	w.settle()
	w.water.Get(e).Height = 2
	w.player = w.Join(nil)
	assert.Equal(t, level{1}, w.water.GetValue(w.copyOf(e)), "a late joiner gets what was captured")

	ecs.MarkChanged(e)
	e.AddComponent(w.keys)
	assert.Equal(t, level{2}, w.water.GetValue(w.copyOf(e)))
	assert.True(t, w.copyOf(e).HasComponent(w.keys))
	assert.False(t, w.isRead(e))

	ecs.MarkChanged(w.copyOf(e))
	ecs.SetDormant(w.copyOf(e), false)
	assert.False(t, w.isRead(e), "a client has no say")
}

func TestSetDormantOverridesTheKind(t *testing.T) {
	w := newTown(t)
	world := w.Server.World()
	well, plain := world.Entry(world.Create(w.well)), world.Entry(world.Create(w.water))
	ecs.SetDormant(well, false)
	ecs.SetDormant(plain, true)
	assert.True(t, w.isRead(well))
	assert.False(t, w.isRead(plain))

	w.water.Get(well).Height = 40
	ecs.SetDormant(well, true)
	ecs.SetDormant(plain, false)
	assert.Equal(t, level{40}, w.water.GetValue(w.copyOf(well)), "its last change needs no mark")
	assert.False(t, w.isRead(well))
	assert.True(t, w.isRead(plain))
}

func TestSetDormantDoesNotDisturbDonburisLoop(t *testing.T) {
	w := newTown(t)
	for range 10 {
		w.Server.Spawn(nil, w.water)
	}
	for _, dormant := range []bool{true, false, true} {
		visits := map[donburi.Entity]int{}
		for e := range donburi.NewQuery(filter.Contains(w.water)).Iter(w.Server.World()) {
			visits[e.Entity()]++
			ecs.SetDormant(e, dormant)
		}
		require.Len(t, visits, 10)
		for _, n := range visits {
			require.Equal(t, 1, n)
		}
		w.settle()
	}
}

func TestADormantEntityGoesWithoutAMark(t *testing.T) {
	w := newTown(t)
	for name, remove := range map[string]func(*donburi.Entry){
		"Despawn":     w.Server.Despawn,
		"Remove":      (*donburi.Entry).Remove,
		"Local":       func(e *donburi.Entry) { e.AddComponent(ecs.Local) },
		"ChangeLevel": func(*donburi.Entry) { w.Server.ChangeLevel("next") },
	} {
		e := w.spawnWell()
		require.Len(t, entriesWith(w.player.World(), w.well), 1, name)
		remove(e)
		w.settle()
		require.Empty(t, entriesWith(w.player.World(), w.well), name)
	}
}

func TestADormantEntityIsAwakeWhileOwnedOrSimulated(t *testing.T) {
	w := newTown(t)
	e, guest := w.spawnWell(), w.Join(nil)
	w.settle()
	ecs.SetOwner(e, guest.ID())
	assert.Equal(t, guest.ID(), ecs.Owner(w.copyOf(e)))
	assert.True(t, w.isRead(e))
	guest.Leave()
	assert.Equal(t, ecs.Nobody, ecs.Owner(w.copyOf(e)))
	assert.False(t, w.isRead(e))

	e.AddComponent(w.drifting)
	ecs.MarkChanged(e)
	assert.True(t, w.isRead(e))
	e.RemoveComponent(w.drifting)
	assert.False(t, w.isRead(e))
}

func TestADormantRiderFollowsItsParent(t *testing.T) {
	var seat *donburi.ComponentType[keyRing]
	w := newTown(t, func(w *town) {
		seat = ecs.Component[keyRing](w.game, ecs.Name("Seat"), systems.Attach("Door", w.water, func(parent level, _ keyRing) level { return parent }))
	})
	parent, rider := w.Server.Spawn(nil, w.water), w.Server.Spawn(nil, w.well, seat)
	seat.Get(rider).Door = parent.Entity()
	assert.Equal(t, level{}, w.water.GetValue(w.copyOf(rider)))
	w.water.Get(parent).Height = 3
	w.settle()
	parent.Remove()
	w.player = w.Join(nil)
	assert.Equal(t, level{3}, w.water.GetValue(w.copyOf(rider)))
}

func TestATeleportNeedsNoMark(t *testing.T) {
	w := newTown(t)
	e := w.spawnWell()
	w.water.Get(e).Height = 90
	systems.Teleport(w.Server, e)
	assert.Equal(t, level{90}, w.water.GetValue(w.copyOf(e)))
}

func TestAThrottledChangeOfADormantEntityArrives(t *testing.T) {
	w := newTown(t)
	for wait := range 20 {
		e := w.Server.Spawn(nil, w.water, w.slow)
		w.Run(time.Duration(wait+1) * 40 * time.Millisecond)
		w.slow.Get(e).Height = 1
		ecs.SetDormant(e, true)
		require.Equal(t, level{1}, w.slow.GetValue(w.copyOf(e)), "as it falls dormant")
		w.slow.Get(e).Height = 2
		ecs.MarkChanged(e)
		require.Equal(t, level{2}, w.slow.GetValue(w.copyOf(e)), "after a mark")
	}
}

func TestADormantEntitysInitialRowIsSentAgainOnlyIfItIsAddedAgain(t *testing.T) {
	w := newTown(t)
	e := w.spawnWell(w.initial)
	w.initial.Get(w.copyOf(e)).Height = -1
	w.initial.Get(e).Height = 1
	ecs.MarkChanged(e)
	assert.Equal(t, level{-1}, w.initial.GetValue(w.copyOf(e)))
	ecs.SetDormant(e, false)
	assert.Equal(t, level{-1}, w.initial.GetValue(w.copyOf(e)))

	ecs.SetDormant(e, true)
	w.spawnWell(w.initial, w.drifting) // awake, so that removals are watched for at every snapshot
	e.RemoveComponent(w.initial)
	donburi.Add(e, w.initial, &level{2})
	w.settle()
	ecs.MarkChanged(e)
	assert.Equal(t, level{2}, w.initial.GetValue(w.copyOf(e)), "even by a late mark")
}

func TestADormantEntitysReferencesFollowTheirTargets(t *testing.T) {
	w := newTown(t)
	door, spare := w.spawnWell(), w.Server.Spawn(nil, w.water, ecs.Local)
	var holders []*donburi.Entry
	for range 4 {
		e := w.Server.Spawn(nil, w.well, w.keys)
		w.keys.SetValue(e, keyRing{door.Entity(), []donburi.Entity{spare.Entity(), door.Entity()}})
		holders = append(holders, e)
	}
	w.settle()
	holders[0].Remove()
	holders = holders[1:]

	spare.RemoveComponent(ecs.Local)
	for _, e := range holders {
		assert.Equal(t, w.copyOf(spare).Entity(), w.keys.Get(w.copyOf(e)).Spares[0], "the target has gained an id")
	}
	door.Remove()
	w.Run(time.Second / 60)
	for _, e := range holders {
		assert.Equal(t, keyRing{Spares: []donburi.Entity{spare.Entity(), donburi.Null}}, w.keys.GetValue(e))
	}
	assert.Equal(t, donburi.Null, w.keys.Get(w.copyOf(holders[0])).Door)
	spare.Remove()
	w.settle()
	assert.Equal(t, make([]donburi.Entity, 2), w.keys.Get(holders[2]).Spares)
}

func TestLagCompensationSeesADormantEntityAsAnAwakeOne(t *testing.T) {
	var dormant, awake *donburi.Entry
	var input *donburi.ComponentType[stick]
	seen := map[string]bool{}
	w := newTown(t, func(w *town) {
		input = ecs.Input[stick](w.game)
		w.game.AddServerSystem(func(tick *ecs.Tick) {
			for viewer := range tick.Each(input) {
				got, _ := systems.Seen(tick, viewer, dormant, w.water)
				want, _ := systems.Seen(tick, viewer, awake, w.water)
				require.Equal(t, want, got)
				seen[fmt.Sprint(got, w.water.GetValue(dormant))] = true
			}
		})
	})
	dormant, awake = w.Server.Spawn(nil, w.well), w.Server.Spawn(nil, w.water)
	w.Server.Spawn(w.player.Peer(), input)
	w.Run(3 * time.Second)
	w.water.Get(dormant).Height, w.water.Get(awake).Height = 8, 8
	ecs.MarkChanged(dormant)
	w.settle()
	assert.True(t, seen["{0} {8}"], "the test has looked into the past")
}

func TestANewServerTakesOverDormantEntities(t *testing.T) {
	w := newTown(t)
	e := w.spawnWell()
	w.water.Get(e).Height = 4
	require.NoError(t, w.Server.Close(""))

	server, err := replication.NewServer(w.game, w.Server.World(), nil)
	require.NoError(t, err)
	client, err := replication.NewClient(w.game, ecs.NewWorld(), server.Connect(), nil)
	require.NoError(t, err)
	for frame := range 60 {
		now := time.Unix(1, int64(frame)*int64(time.Second/60))
		require.NoError(t, server.Update(now))
		require.NoError(t, client.Update(now))
	}
	seen, ok := client.Entry(ecs.ID(e))
	require.True(t, ok)
	assert.Equal(t, level{4}, w.water.GetValue(seen))
}
