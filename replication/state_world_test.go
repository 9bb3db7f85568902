package replication_test

import (
	"image"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"
	dmath "github.com/yohamta/donburi/features/math"
	"github.com/yohamta/donburi/features/transform"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

func TestAKindOverridesOwnershipAndAttachesLocalsByRole(t *testing.T) {
	game := ecs.NewGame("kinds")
	level := ecs.Component[counter](game)
	brain, camera, label := donburi.NewTag("brain"), donburi.NewTag("camera"), donburi.NewTag("label")
	cursor := ecs.Kind(game, "cursor", ecs.With(level, ecs.ClientAuthoritative), ecs.ServerHas(brain), ecs.OwnerHas(camera), ecs.OthersHave(label))
	locals := func(e *donburi.Entry) [4]bool {
		return [4]bool{e.HasComponent(cursor), e.HasComponent(brain), e.HasComponent(camera), e.HasComponent(label)}
	}
	s := newScenario(t, game, cleanNet)
	a, b := s.addPlayer(), s.addPlayer()
	kinded, plain := s.Server.Spawn(s.peer(a), cursor), s.Server.Spawn(s.peer(a), level)
	s.Converge()
	assert.Equal(t, [4]bool{true, true, false, false}, locals(kinded))
	assert.Equal(t, [4]bool{true, false, true, false}, locals(s.copyOf(a, kinded)))
	assert.Equal(t, [4]bool{true, false, false, true}, locals(s.copyOf(b, kinded)))

	level.Get(s.copyOf(a, kinded)).N, level.Get(s.copyOf(a, plain)).N = 1, 1
	s.Converge()
	assert.Equal(t, []int32{1, 0}, []int32{level.Get(kinded).N, level.Get(plain).N})

	ecs.SetOwner(kinded, b.ID())
	s.Converge()
	assert.Equal(t, [4]bool{true, false, false, true}, locals(s.copyOf(a, kinded)))
	assert.Equal(t, [4]bool{true, false, true, false}, locals(s.copyOf(b, kinded)))
}

func TestAResourceTravelsOnlyIfDeclaredSoAndOutlivesLevelsAndViews(t *testing.T) {
	game := ecs.NewGame("resources")
	round, private := ecs.Resource[counter](game), ecs.LocalResource[stamped](game)
	s := newScenario(t, game, jitteryNet)
	s.Server.SetView(func(*replication.Peer, *donburi.Entry) bool { return false })
	round.Get(s.Server.World()).N, private.Get(s.Server.World()).Stamp = 3, 4
	p := s.addPlayer()
	assert.EqualValues(t, 3, round.Get(p.World()).N)
	assert.Zero(t, private.Get(p.World()).Stamp)

	s.Server.ChangeLevel("next")
	round.Get(s.Server.World()).N++
	s.Converge()
	assert.EqualValues(t, 4, round.Get(p.World()).N)
	assert.Len(t, entriesWith(p.World(), round.Component()), 1)
}

func TestALocalEntityStaysOnTheServer(t *testing.T) {
	s := newScenario(t, stateGame, cleanNet)
	w, p := s.Server.World(), s.addPlayer()
	w.Create(cScore, ecs.Local)
	e := w.Entry(w.Create(cScore))
	s.Converge()
	assert.Equal(t, 1, p.World().Len())

	e.AddComponent(ecs.Local)
	s.Run(time.Second)
	assert.Zero(t, p.World().Len())
	assert.Zero(t, ecs.ID(e))

	e.RemoveComponent(ecs.Local)
	s.Run(time.Second)
	assert.True(t, hasEntity(p, ecs.ID(e)))
}

func TestAClientSimulatedValueIsSentOnceAndThenIsEachClientsOwn(t *testing.T) {
	game := ecs.NewGame("gaits")
	gait, score := ecs.Component[counter](game, ecs.ClientSimulated), ecs.Component[stamped](game)
	s := newScenario(t, game, jitteryNet)
	e := s.Server.Spawn(nil, gait)
	gait.Get(e).N = 1
	early := s.addPlayer()
	gait.Get(s.copyOf(early, e)).N += 10
	gait.Get(e).N = 2
	e.AddComponent(score)
	late := s.addPlayer()

	assert.EqualValues(t, 11, gait.Get(s.copyOf(early, e)).N)
	assert.EqualValues(t, 2, gait.Get(s.copyOf(late, e)).N)
}

func TestAnExistingWorldAndItsTypesAreAdopted(t *testing.T) {
	type Sprite struct {
		Frame int
		Image *image.RGBA `net:"-"`
	}
	sprite, world := donburi.NewComponentType[Sprite](), donburi.NewWorld()
	e := world.Entry(world.Create(transform.Transform))
	donburi.Add(e, sprite, &Sprite{Frame: 3, Image: new(image.RGBA)})
	transform.Transform.Get(e).LocalPosition = dmath.NewVec2(1.3, 2)
	transform.Transform.Get(e).LocalRotation = 1

	game := ecs.NewGame("adopted")
	ecs.Register(game, transform.Transform, ecs.Field("LocalPosition", "step=1/4"), ecs.Field("LocalRotation", "-"))
	ecs.Register(game, sprite)
	s := scenario{netsim.NewMatch(t, game, &netsim.Options{World: world, Conditions: cleanNet}), t}
	shown, own := s.copyOf(s.addPlayer(), e), new(image.RGBA)
	assert.Equal(t, dmath.NewVec2(1.25, 2), transform.WorldPosition(shown))
	assert.Zero(t, transform.Transform.Get(shown).LocalRotation)
	assert.Equal(t, Sprite{Frame: 3}, sprite.GetValue(shown))

	sprite.Get(shown).Image = own
	sprite.Get(e).Frame++
	s.Converge()
	assert.Equal(t, 4, sprite.Get(shown).Frame)
	assert.Same(t, own, sprite.Get(shown).Image)
	assert.InDelta(t, 1.3, transform.Transform.Get(e).LocalPosition.X, 0, "the server's value is not snapped")
}

func TestAServerSurvivesAComponentsPointerBeingReplaced(t *testing.T) {
	s := newScenario(t, stateGame, cleanNet)
	p := s.addPlayer()
	e := s.Server.Spawn(s.peer(p), cScore, cAim)
	s.Converge()
	cScore.Set(e, &stamped{Stamp: 1})
	cAim.Set(s.copyOf(p, e), &stateAim{ServerStamp: 2})
	s.Converge()
	assert.EqualValues(t, 1, cScore.Get(s.copyOf(p, e)).Stamp)
	assert.EqualValues(t, 2, cAim.Get(e).ServerStamp)
}

func TestEachCallbackRunsOncePerEvent(t *testing.T) {
	s := newScenario(t, stateGame, jitteryNet)
	var heard []string
	hear := func(what string) func(*donburi.Entry) { return func(*donburi.Entry) { heard = append(heard, what) } }
	expect := func(want ...string) {
		t.Helper()
		s.Run(3 * time.Second)
		assert.Equal(t, want, heard)
		heard = nil
	}
	s.Server.OnJoin(func(*replication.Peer) { heard = append(heard, "admit") })
	s.Server.OnLeave(func(*replication.Peer, error) { heard = append(heard, "leave") })
	p := s.Join(nil)
	p.OnJoin(func(ecs.PeerID) { heard = append(heard, "join") })
	p.OnLevel(func(name string) { heard = append(heard, name) })
	p.OnSpawn(hear("spawn"))
	p.OnDespawn(func(gone replication.Departure) { hear("despawn")(gone.Entry) })
	p.OnChange(cScore, hear("score"))
	p.OnChange(cFlag, hear("flag"))
	expect("admit", "join")

	e := s.Server.Spawn(nil, cScore, cPosition)
	expect("spawn")
	cScore.Get(e).Stamp++
	expect("score")
	cPosition.Get(e).X++
	ecs.SetOwner(e, p.ID())
	expect()
	ecs.SetOwner(e, ecs.Nobody)
	cScore.Get(e).Stamp++
	expect("score")
	e.AddComponent(cFlag)
	expect("flag")
	s.Server.ChangeLevel("cellar", cFlag)
	expect("despawn", "cellar", "spawn")
	e.RemoveComponent(cFlag)
	expect("flag")
	e.Remove()
	expect("despawn")
	p.Leave()
	expect("leave")
}

func TestAClientBuiltFromAnotherSchemaIsToldWhichFieldDiffers(t *testing.T) {
	declare := func(tag string) *ecs.Game {
		game := ecs.NewGame("schemas")
		ecs.Component[statePosition](game, ecs.Name("Spot"), ecs.Field("X", tag))
		return game
	}
	s := newScenario(t, declare("step=1/4"), jitteryNet)
	client, err := replication.NewClient(declare("step=1/8"), ecs.NewWorld(), s.Network.Dial(), nil)
	require.NoError(t, err)
	s.Until(func() bool {
		err = client.Update(s.Network.Now())
		return err != nil
	})
	require.ErrorIs(t, err, replication.ErrMismatch)
	assert.ErrorContains(t, err, "Spot.X")
	assert.NotContains(t, err.Error(), "Stamp")
}

func TestAClientSurvivesRemovalsThatCascadeInItsWorld(t *testing.T) {
	game := ecs.NewGame("cascade")
	level := ecs.Component[counter](game)
	s := newScenario(t, game, cleanNet)
	p := s.addPlayer()
	parent, child := s.Server.Spawn(nil, level), s.Server.Spawn(nil, level)
	s.Converge()
	first, second := s.copyOf(p, parent).Entity(), s.copyOf(p, child).Entity()
	p.World().OnRemove(func(w donburi.World, e donburi.Entity) {
		if e == first {
			w.Remove(second)
		}
	})
	parent.Remove()
	s.Run(time.Second)

	level.Get(child).N = 99
	s.Converge()
	assert.EqualValues(t, 99, level.Get(s.copyOf(p, child)).N, "it has come back")
}
