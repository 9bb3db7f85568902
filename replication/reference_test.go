package replication_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/systems"
)

// leash has references in every shape of field.
type leash struct {
	Steps  float32
	Field  donburi.Entity
	Array  [2]donburi.Entity
	Nested struct{ Pet donburi.Entity }
	Slice  []donburi.Entity
	Values map[string]donburi.Entity
	Keys   map[donburi.Entity]int
	Deep   []collar
}

type collar struct {
	Size int
	Pet  *donburi.Entity
}

// leashOf refers to a pet in every shape, and to a friend beside it.
func leashOf(pet, friend donburi.Entity) leash {
	l := leash{
		Field: pet, Array: [2]donburi.Entity{friend, pet}, Slice: []donburi.Entity{friend, pet},
		Values: map[string]donburi.Entity{"pet": pet, "friend": friend}, Keys: map[donburi.Entity]int{pet: 1, friend: 2},
		Deep: []collar{{1, &friend}, {2, &pet}},
	}
	l.Nested.Pet = pet
	delete(l.Keys, donburi.Null)
	return l
}

func (l leash) targets() []donburi.Entity {
	all := slices.Concat(l.Array[:], l.Slice, slices.Collect(maps.Values(l.Values)), slices.Collect(maps.Keys(l.Keys)))
	for _, c := range l.Deep {
		all = append(all, *c.Pet)
	}
	return append(all, l.Field, l.Nested.Pet)
}

// kennel is a match in which a holder has a leash on a pet and a friend. Both players check in every tick and frame that no reference dangles.
type kennel struct {
	scenario
	leash               *donburi.ComponentType[leash]
	fur, kite           donburi.IComponentType
	owner, other        *netsim.Player
	holder, pet, friend *donburi.Entry
	hidden              map[donburi.Entity]bool
	inOwnersNextTick    func(*ecs.Tick)
}

var kennelNet = netsim.Conditions{RTT: 100 * time.Millisecond, Jitter: 10 * time.Millisecond, Loss: 0.1}

func leashWith(opts ...ecs.Option) func(*ecs.Game) *donburi.ComponentType[leash] {
	return func(g *ecs.Game) *donburi.ComponentType[leash] { return ecs.Component[leash](g, opts...) }
}

func leashInput(g *ecs.Game) *donburi.ComponentType[leash] { return ecs.Input[leash](g) }

var (
	ownedLeash = leashWith(ecs.ClientAuthoritative)
	leashModes = map[string]func(*ecs.Game) *donburi.ComponentType[leash]{
		"interpolated":                leashWith(),
		"latest":                      leashWith(ecs.Latest),
		"smoothed":                    leashWith(systems.Smooth(50 * time.Millisecond)),
		"predicted":                   leashWith(ecs.Predicted),
		"owned":                       ownedLeash,
		"simulated":                   leashWith(ecs.ClientSimulated),
		"dead-reckoned":               leashWith(ecs.ClientSimulated, systems.Simulate(func(*leash, float32) {}, 0.1)),
		"dead-reckoned and predicted": leashWith(ecs.ClientSimulated, ecs.Predicted, systems.Simulate(func(*leash, float32) {}, 0.1)),
	}
)

func newKennel(t *testing.T, declare func(*ecs.Game) *donburi.ComponentType[leash], c netsim.Conditions, petHidden bool) *kennel {
	game := ecs.NewGame("kennel")
	k := &kennel{leash: declare(game), fur: ecs.Component[struct{ Length float32 }](game, ecs.Name("Fur")), hidden: map[donburi.Entity]bool{}}
	k.kite = ecs.Kind(game, "kite", ecs.Has(k.leash), ecs.ClientSpawned(4))
	dangled := false
	check := func(tick *ecs.Tick) {
		for e := range tick.All(k.leash) {
			for _, target := range k.leash.Get(e).targets() {
				if _, ok := ecs.Entry(e.World, target); !ok && target != donburi.Null && !dangled {
					dangled = true
					t.Errorf("in tick %d a reference is neither Null nor an entity", tick.Number())
				}
			}
		}
	}
	game.AddClientSystem(check)
	game.AddClientSystem(func(tick *ecs.Tick) {
		if k.inOwnersNextTick != nil && tick.World() == k.owner.World() {
			k.inOwnersNextTick(tick)
			k.inOwnersNextTick = nil
		}
	})
	game.AddFrameSystem(check)
	k.scenario = newScenario(t, game, c)
	k.Server.SetView(func(_ *replication.Peer, e *donburi.Entry) bool { return !k.hidden[e.Entity()] })
	k.owner, k.other = k.addPlayer(), k.addPlayer()
	k.pet, k.friend, k.holder = k.Server.Spawn(nil, k.fur), k.Server.Spawn(nil, k.fur), k.Server.Spawn(k.owner.Peer(), k.leash)
	k.leash.SetValue(k.holder, leashOf(k.pet.Entity(), k.friend.Entity()))
	k.setPetHidden(petHidden)
	return k
}

func (k *kennel) settle() { k.Run(time.Second) }

func (k *kennel) setPetHidden(hidden bool) {
	k.hidden[k.pet.Entity()] = hidden
	k.settle()
}

// in returns a player's entity for one of the server's, or Null.
func (k *kennel) in(p *netsim.Player, e *donburi.Entry) donburi.Entity {
	if mine, ok := p.Replica(e); ok {
		return mine.Entity()
	}
	return donburi.Null
}

func (k *kennel) leashIn(p *netsim.Player) *leash { return k.leash.Get(k.copyOf(p, k.holder)) }

func (k *kennel) onServer() *leash { return k.leash.Get(k.holder) }

// assertLeashed checks that the server has the pet and the friend in every place, and each player its copies or Null.
func (k *kennel) assertLeashed(when string) {
	k.t.Helper()
	assertReferences(k.t, leashOf(k.pet.Entity(), k.friend.Entity()), *k.onServer(), "on the server "+when)
	for _, p := range k.Players {
		require.Equal(k.t, k.hidden[k.pet.Entity()], k.in(p, k.pet) == donburi.Null)
		assertReferences(k.t, leashOf(k.in(p, k.pet), k.in(p, k.friend)), *k.leashIn(p), "on a client "+when)
	}
}

func assertReferences(t *testing.T, want, got leash, when string) {
	t.Helper()
	want.Steps = got.Steps
	assert.Equal(t, want, got, when)
}

// keepWalking has each player write the leash in every frame while it owns it.
func (k *kennel) keepWalking() {
	for _, p := range k.Players {
		p.Input = func() {
			if e, ok := p.Mine(k.leash); ok {
				k.leash.Get(e).Steps++
			}
		}
	}
}

func TestAReferenceFollowsItsTargetOutOfViewAndBack(t *testing.T) {
	for name, mode := range leashModes {
		for start, hidden := range map[string]bool{"in view": false, "out of view": true} {
			t.Run(name+" from "+start, func(t *testing.T) {
				k := newKennel(t, mode, kennelNet, hidden)
				k.keepWalking()
				corrections := k.owner.Stats().Corrections
				for range 4 {
					k.assertLeashed("after a change of view")
					hidden = !hidden
					k.setPetHidden(hidden)
				}
				assert.Equal(t, corrections, k.owner.Stats().Corrections)
				assert.Zero(t, k.owner.Peer().Stats().Overruled)
			})
		}
	}
}

func TestAReferenceOutlastsAChangeOfOwnerWhileItsTargetIsOutOfView(t *testing.T) {
	for name, mode := range leashModes {
		t.Run(name, func(t *testing.T) {
			k := newKennel(t, mode, kennelNet, false)
			k.keepWalking()
			k.setPetHidden(true)
			for _, owner := range []ecs.PeerID{k.other.ID(), ecs.Nobody, k.owner.ID()} {
				ecs.SetOwner(k.holder, owner)
				k.settle()
				k.assertLeashed("after a handover")
			}
			k.setPetHidden(false)
			k.assertLeashed("after the return")
		})
	}
}

func TestAReferenceToADespawnedTargetIsNullAndOverrulesNobody(t *testing.T) {
	for name, mode := range leashModes {
		for place, hidden := range map[string]bool{"in view": false, "out of view": true} {
			t.Run(name+" "+place, func(t *testing.T) {
				k := newKennel(t, mode, kennelNet, hidden)
				k.keepWalking()
				k.pet.Remove()
				k.settle()
				k.Server.Spawn(nil, k.fur) // in the pet's place, on both sides
				k.settle()
				for _, p := range k.Players {
					assertReferences(t, leashOf(donburi.Null, k.in(p, k.friend)), *k.leashIn(p), "on a client")
				}
				assert.Equal(t, []donburi.Entity{k.friend.Entity(), donburi.Null}, k.onServer().Slice)
				assert.Zero(t, k.owner.Peer().Stats().Overruled)
			})
		}
	}
}

func TestAWriteIsHeardWhileItsFormerTargetDespawnsOrLeavesTheView(t *testing.T) {
	for frames := range 12 {
		k := newKennel(t, ownedLeash, cleanNet, false)
		k.friend.Remove()
		k.hidden[k.pet.Entity()] = true
		k.Run(time.Duration(frames) * time.Second / 60)
		if k.leashIn(k.owner).Field == donburi.Null {
			require.NotZero(t, frames)
			return
		}
		k.leashIn(k.owner).Field = donburi.Null
		k.settle()
		assert.Equal(t, donburi.Null, k.onServer().Field, "after %d frames", frames)
		assert.Equal(t, k.pet.Entity(), k.onServer().Nested.Pet, "after %d frames", frames)
		k.setPetHidden(false)
		assert.Equal(t, donburi.Null, k.leashIn(k.owner).Field, "after %d frames", frames)
	}
}

func TestATargetWrittenJustAsItLeavesTheViewIsHeardOnItsReturn(t *testing.T) {
	k := newKennel(t, ownedLeash, kennelNet, false)
	k.leash.SetValue(k.holder, leash{})
	k.settle()
	k.owner.OnDespawn(func(gone replication.Departure) { k.leashIn(k.owner).Field = gone.Entry.Entity() })
	k.setPetHidden(true)
	assert.Equal(t, donburi.Null, k.onServer().Field, "an owner cannot begin to refer to what it is not sent")
	k.setPetHidden(false)
	assert.Equal(t, k.pet.Entity(), k.onServer().Field)
	assert.Equal(t, k.in(k.owner, k.pet), k.leashIn(k.owner).Field)
}

func TestWhatIsWrittenWhileATargetIsOutOfViewStands(t *testing.T) {
	type entities = []donburi.Entity
	// Each edit is made a frame after the last. On a value that has the pet, they give what must result.
	for name, edits := range map[string][]func(l *leash, friend donburi.Entity){
		"another target": {func(l *leash, f donburi.Entity) { l.Field, l.Slice[1], l.Values["pet"], l.Deep[1].Pet = f, f, f, &f }},
		"another, then Null": {
			func(l *leash, f donburi.Entity) { l.Field, l.Slice[1] = f, f },
			func(l *leash, _ donburi.Entity) { l.Field, l.Slice[1] = donburi.Null, donburi.Null },
		},
		"Null beside it": {func(l *leash, _ donburi.Entity) { l.Array[0], l.Slice[0], l.Values["friend"] = 0, 0, 0 }},
		"append":         {func(l *leash, f donburi.Entity) { l.Slice, l.Values["new"] = append(l.Slice, f, donburi.Null), f }},
		"insert":         {func(l *leash, f donburi.Entity) { l.Slice = append(entities{f, f}, l.Slice...) }},
		"remove another": {func(l *leash, f donburi.Entity) { l.Slice, l.Deep = l.Slice[1:], l.Deep[1:]; delete(l.Keys, f) }},
		"remove it, then append Null": {
			func(l *leash, _ donburi.Entity) { l.Slice = l.Slice[:1]; delete(l.Values, "pet") },
			func(l *leash, _ donburi.Entity) {
				l.Slice, l.Values["pet"] = append(l.Slice, donburi.Null), donburi.Null
			},
		},
		"reorder":      {func(l *leash, _ donburi.Entity) { slices.Reverse(l.Slice); slices.Reverse(l.Deep) }},
		"its own size": {func(l *leash, _ donburi.Entity) { l.Deep[1].Size = 9 }},
		"nil":          {func(l *leash, _ donburi.Entity) { l.Slice, l.Values, l.Keys, l.Deep = nil, nil, nil, nil }},
	} {
		for _, mode := range []string{"owned", "simulated"} {
			t.Run(mode+" "+name, func(t *testing.T) {
				k := newKennel(t, leashModes[mode], kennelNet, true)
				edited := func(pet, friend donburi.Entity) leash {
					l := leashOf(pet, friend)
					for _, edit := range edits {
						edit(&l, friend)
					}
					return l
				}
				for _, edit := range edits {
					edit(k.leashIn(k.owner), k.in(k.owner, k.friend))
					k.Run(time.Second / 60)
				}
				k.settle()
				if mode == "owned" {
					assert.Equal(t, edited(k.pet.Entity(), k.friend.Entity()), *k.onServer())
				}
				k.setPetHidden(false)
				assert.Equal(t, edited(k.in(k.owner, k.pet), k.in(k.owner, k.friend)), *k.leashIn(k.owner))
			})
		}
	}
}

func TestTheServerOverrulesAReferenceWhoseTargetIsOutOfView(t *testing.T) {
	k := newKennel(t, ownedLeash, kennelNet, true)
	k.keepWalking()
	k.onServer().Field, k.onServer().Array[0] = donburi.Null, k.pet.Entity()
	k.settle()
	k.setPetHidden(false)
	pet := k.in(k.owner, k.pet)
	assert.Equal(t, donburi.Null, k.leashIn(k.owner).Field)
	assert.Equal(t, [2]donburi.Entity{pet, pet}, k.leashIn(k.owner).Array)
	assert.Equal(t, [2]donburi.Entity{k.pet.Entity(), k.pet.Entity()}, k.onServer().Array)
}

func TestAnOwnersMapDoesNotGrowWithKeysThatDespawnOutOfView(t *testing.T) {
	k := newKennel(t, ownedLeash, cleanNet, false)
	bytesOfAWrite := func() int64 {
		sentIn := func(write int) int64 {
			before := k.owner.Stats().Sent.Payload
			k.leashIn(k.owner).Keys[k.in(k.owner, k.friend)] += write
			k.settle()
			return k.owner.Stats().Sent.Payload - before
		}
		return sentIn(1) - sentIn(0)
	}
	usual := bytesOfAWrite()
	var strays []*donburi.Entry
	for range 100 {
		stray := k.Server.Spawn(nil, k.fur)
		strays = append(strays, stray)
		k.hidden[stray.Entity()] = true
		k.onServer().Keys[stray.Entity()] = 1
	}
	k.settle()
	for _, stray := range strays {
		stray.Remove()
	}
	k.settle()
	assert.Less(t, bytesOfAWrite(), usual+300)
	assert.Len(t, k.onServer().Keys, 2)
}

func TestASimulatedReferenceDoesNotNameALaterEntityWithTheSameID(t *testing.T) {
	k := newKennel(t, leashModes["simulated"], cleanNet, false)
	id := ecs.ID(k.pet)
	k.pet.Remove()
	k.Run(10 * time.Second) // until its index is free
	successor := k.Server.Spawn(nil, k.fur)
	require.Equal(t, plan.Index(uint32(id)), plan.Index(uint32(ecs.ID(successor))))
	k.settle()
	successor.Remove()
	k.Run(10 * time.Second)
	plan.Unwrap(k.Server).Store.NextID = uint32(id) // as after thousands more
	require.Equal(t, id, ecs.ID(k.Server.Spawn(nil, k.fur)))
	k.settle()
	assertReferences(t, leashOf(donburi.Null, k.in(k.owner, k.friend)), *k.leashIn(k.owner), "on the client")
}

func TestAnInputsReferenceIsNullOnBothSidesWhileItsTargetIsOutOfView(t *testing.T) {
	k := newKennel(t, leashInput, kennelNet, false)
	*k.leashIn(k.owner) = leashOf(k.in(k.owner, k.pet), k.in(k.owner, k.friend))
	k.setPetHidden(true)
	assert.Equal(t, leashOf(donburi.Null, k.in(k.owner, k.friend)), *k.leashIn(k.owner))
	assert.Equal(t, leashOf(donburi.Null, k.friend.Entity()), *k.onServer())
	k.setPetHidden(false)
	assert.Equal(t, leashOf(k.in(k.owner, k.pet), k.in(k.owner, k.friend)), *k.leashIn(k.owner))
	assert.Equal(t, leashOf(k.pet.Entity(), k.friend.Entity()), *k.onServer())
}

func TestAnInputThatIsWrittenInEveryFrameDoesNotGetAFormerTargetBack(t *testing.T) {
	k := newKennel(t, leashInput, cleanNet, false)
	k.owner.Input = func() { k.leashIn(k.owner).Field = k.in(k.owner, k.pet) }
	k.settle()
	require.Equal(t, k.pet.Entity(), k.onServer().Field)
	k.setPetHidden(true)
	k.owner.Input = func() { k.leashIn(k.owner).Field = donburi.Null }
	k.hidden[k.pet.Entity()] = false
	for range 60 {
		k.Run(time.Second / 60)
		require.Equal(t, donburi.Null, k.onServer().Field)
	}
}

func TestAClientSpawnKeepsItsReferences(t *testing.T) {
	// The pet leaves the view at different moments of the spawn's round trip, and the friend is itself still provisional.
	for frames := range 7 {
		k := newKennel(t, ownedLeash, kennelNet, false)
		k.holder.Remove()
		k.settle()
		k.hidden[k.pet.Entity()] = true
		k.Run(time.Duration(frames) * time.Second / 60)
		var kite, friend *donburi.Entry
		k.inOwnersNextTick = func(tick *ecs.Tick) {
			friend, kite = tick.Spawn(k.kite), tick.Spawn(k.kite)
			k.leash.SetValue(kite, leashOf(k.in(k.owner, k.pet), friend.Entity()))
		}
		k.Until(func() bool { return kite != nil })
		k.leash.Get(kite).Steps = 5
		k.settle()
		k.setPetHidden(false)
		k.holder, _ = k.Server.Entry(ecs.ID(kite))
		k.friend, _ = k.Server.Entry(ecs.ID(friend))
		k.assertLeashed("after the return")
		assert.EqualValues(t, 5, k.onServer().Steps)
	}
}

func TestAResourcesReferenceIsNullOnceItsLevelHasEnded(t *testing.T) {
	game := ecs.NewGame("levels")
	leader := ecs.Resource[struct{ Of donburi.Entity }](game, ecs.Name("Leader"))
	flag := ecs.Tag(game, "Flag")
	s := newScenario(t, game, cleanNet)
	leader.Get(s.Server.World()).Of = s.Server.Spawn(nil, flag).Entity()
	p := s.addPlayer()
	read := leader.Get(p.World()).Of
	require.NotEqual(t, donburi.Null, read)
	p.OnLevel(func(string) { read = leader.Get(p.World()).Of })
	s.Server.ChangeLevel("next")
	s.Converge()
	assert.Equal(t, donburi.Null, read)
}

func TestAComponentThatIsShownAfterItsRemovalHasNoDeadReference(t *testing.T) {
	for name, mode := range leashModes {
		t.Run(name, func(t *testing.T) {
			k := newKennel(t, mode, cleanNet, false)
			k.holder.AddComponent(k.fur)                  // which is interpolated
			flag := k.Server.Spawn(k.other.Peer(), k.fur) // which its owner loses at once
			k.onServer().Field = flag.Entity()
			k.settle()
			k.holder.RemoveComponent(k.leash)
			flag.Remove()
			k.settle()
		})
	}
}

func TestAnOwnerWhoseTargetIsOutOfViewAllocatesNothing(t *testing.T) {
	type tether struct {
		Steps float32
		Pets  [2]donburi.Entity
	}
	game := ecs.NewGame("tether")
	tied, flag := ecs.Component[tether](game, ecs.ClientAuthoritative), ecs.Tag(game, "Flag")
	s := newScenario(t, game, netsim.Conditions{})
	p := s.addPlayer()
	holder, pet := s.Server.Spawn(p.Peer(), tied), s.Server.Spawn(nil, flag)
	tied.Get(holder).Pets = [2]donburi.Entity{holder.Entity(), pet.Entity()}
	s.Server.SetView(func(_ *replication.Peer, e *donburi.Entry) bool { return e != pet })
	s.Converge()
	mine := s.copyOf(p, holder)
	p.Input = func() { tied.Get(mine).Steps++ }
	s.Run(10 * time.Second)
	assert.Less(t, testing.AllocsPerRun(4, func() { s.Run(time.Second) }), 1.0)
	assert.Equal(t, pet.Entity(), tied.Get(holder).Pets[1])
}

func TestAnOwnerLeavesAReferenceToWhatOnlyTheServerHas(t *testing.T) {
	k := newKennel(t, ownedLeash, kennelNet, false)
	k.keepWalking()
	local := k.Server.World().Create(ecs.Local)
	k.leash.SetValue(k.holder, leashOf(local, k.friend.Entity()))
	k.settle()
	require.NotZero(t, k.onServer().Steps)
	assertReferences(t, leashOf(local, k.friend.Entity()), *k.onServer(), "on the server")
}

func TestAReferenceOutlastsAFlickeringViewOnABadNetwork(t *testing.T) {
	for name, mode := range leashModes {
		t.Run(name, func(t *testing.T) {
			k := newKennel(t, mode, netsim.Conditions{RTT: 150 * time.Millisecond, Jitter: 40 * time.Millisecond, Loss: 0.25}, false)
			k.keepWalking()
			random := rand.New(rand.NewPCG(1, 2))
			for range 100 {
				switch p := k.Players[random.IntN(2)]; random.IntN(10) {
				case 0:
					ecs.SetOwner(k.holder, p.ID())
				case 1:
					p.Conn.Outage(300 * time.Millisecond)
				case 2:
					k.hidden[k.holder.Entity()] = !k.hidden[k.holder.Entity()]
				default:
					k.hidden[k.pet.Entity()] = !k.hidden[k.pet.Entity()]
				}
				k.Run(time.Duration(random.IntN(200)) * time.Millisecond)
				assertReferences(t, leashOf(k.pet.Entity(), k.friend.Entity()), *k.onServer(), "on the server")
			}
			clear(k.hidden)
			k.Run(3 * time.Second)
			k.assertLeashed("at the end")
		})
	}
}
