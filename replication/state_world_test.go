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
	level := ecs.Component[dial](game)
	brain, camera, label := donburi.NewTag("brain"), donburi.NewTag("camera"), donburi.NewTag("label")
	cursor := ecs.Kind(game, "cursor", ecs.With(level, ecs.ClientAuthoritative), ecs.ServerHas(brain), ecs.OwnerHas(camera), ecs.OthersHave(label))
	locals := func(e *donburi.Entry) [4]bool {
		return [4]bool{e.HasComponent(cursor), e.HasComponent(brain), e.HasComponent(camera), e.HasComponent(label)}
	}
	s := newScene(t, game, slowNet)
	a, b := s.admit(), s.admit()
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
	round, private := ecs.Resource[dial](game), ecs.LocalResource[stamped](game)
	s := newScene(t, game, roughNet)
	s.Server.SetView(func(*replication.Peer, *donburi.Entry) bool { return false })
	round.Get(s.Server.World()).N, private.Get(s.Server.World()).Stamp = 3, 4
	p := s.admit()
	assert.EqualValues(t, 3, round.Get(p.World()).N)
	assert.Zero(t, private.Get(p.World()).Stamp)

	s.Server.ChangeLevel("next")
	round.Get(s.Server.World()).N++
	s.Converge()
	assert.EqualValues(t, 4, round.Get(p.World()).N)
	assert.Len(t, entriesWith(p.World(), round.Component()), 1)
}

func TestALocalEntityStaysOnTheServer(t *testing.T) {
	s := newScene(t, yardGame, slowNet)
	w, p := s.Server.World(), s.admit()
	w.Create(yScore, ecs.Local)
	e := w.Entry(w.Create(yScore))
	s.Converge()
	assert.Equal(t, 1, p.World().Len())

	e.AddComponent(ecs.Local)
	s.Run(time.Second)
	assert.Zero(t, p.World().Len())
	assert.Zero(t, ecs.ID(e))

	e.RemoveComponent(ecs.Local)
	s.Run(time.Second)
	assert.True(t, holds(p, ecs.ID(e)))
}

func TestAClientSimulatedValueIsSentOnceAndThenIsEachClientsOwn(t *testing.T) {
	game := ecs.NewGame("gaits")
	gait, score := ecs.Component[dial](game, ecs.ClientSimulated), ecs.Component[stamped](game)
	s := newScene(t, game, roughNet)
	e := s.Server.Spawn(nil, gait)
	gait.Get(e).N = 1
	early := s.admit()
	gait.Get(s.copyOf(early, e)).N += 10
	gait.Get(e).N = 2
	e.AddComponent(score)
	late := s.admit()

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
	s := scene{netsim.NewMatch(t, game, &netsim.Options{World: world, Conditions: slowNet}), t}
	shown, own := s.copyOf(s.admit(), e), new(image.RGBA)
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
	s := newScene(t, yardGame, slowNet)
	p := s.admit()
	e := s.Server.Spawn(s.peer(p), yScore, yAim)
	s.Converge()
	yScore.Set(e, &stamped{Stamp: 1})
	yAim.Set(s.copyOf(p, e), &yardAim{Era: 2})
	s.Converge()
	assert.EqualValues(t, 1, yScore.Get(s.copyOf(p, e)).Stamp)
	assert.EqualValues(t, 2, yAim.Get(e).Era)
}

func TestEachCallbackRunsOncePerEvent(t *testing.T) {
	s := newScene(t, yardGame, roughNet)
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
	p.OnChange(yScore, hear("score"))
	p.OnChange(yFlag, hear("flag"))
	expect("admit", "join")

	e := s.Server.Spawn(nil, yScore, ySpot)
	expect("spawn")
	yScore.Get(e).Stamp++
	expect("score")
	ySpot.Get(e).X++
	ecs.SetOwner(e, p.ID())
	expect()
	ecs.SetOwner(e, ecs.Nobody)
	yScore.Get(e).Stamp++
	expect("score")
	e.AddComponent(yFlag)
	expect("flag")
	s.Server.ChangeLevel("cellar", yFlag)
	expect("despawn", "cellar", "spawn")
	e.RemoveComponent(yFlag)
	expect("flag")
	e.Remove()
	expect("despawn")
	p.Leave()
	expect("leave")
}

func TestAClientBuiltFromAnotherSchemaIsToldWhichFieldDiffers(t *testing.T) {
	declare := func(tag string) *ecs.Game {
		game := ecs.NewGame("schemas")
		ecs.Component[yardSpot](game, ecs.Name("Spot"), ecs.Field("X", tag))
		return game
	}
	s := newScene(t, declare("step=1/4"), roughNet)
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
	level := ecs.Component[dial](game)
	s := newScene(t, game, slowNet)
	p := s.admit()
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
