package systems_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/inspect"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/replication/record"
	"github.com/oyako-net/oyako/systems"
)

func TestARivalIsPredictedWithItsHeldInputAndNeedsNoCorrection(t *testing.T) {
	r := newTrack(t).start(trackNetwork)
	p, _ := r.driver(nil)
	rival, kart := r.driver(nil)
	r.pedals.Get(r.copyOf(rival, kart)).Gas = 2
	r.whisper.Get(r.copyOf(rival, kart)).Word = 7
	r.Run(2 * time.Second)
	before := p.Stats()
	r.Run(5 * time.Second)

	shown := r.copyOf(p, kart)
	assert.True(t, ecs.IsPredicted(shown))
	assert.False(t, ecs.IsInterpolated(shown))
	assert.InDelta(t, float64(p.Tick()-r.Server.Tick())-0.5, r.ticksAhead(p, kart, 2), 0.51)
	assert.Equal(t, before.ReplayedTicks, p.Stats().ReplayedTicks)
	assert.Equal(t, Pedals{Gas: 2}, r.pedals.GetValue(shown))
	assert.False(t, shown.HasComponent(r.whisper))
}

func TestASharedInputComesBeforeTheServerHasRunItsTick(t *testing.T) {
	r := newTrack(t)
	var onServer int64
	onClient := map[int64]bool{}
	r.game.AddSystem(func(t *ecs.Tick) {
		for e := range t.Each(r.pedals) {
			switch {
			case !r.pedals.Get(e).Horn:
			case t.IsServer():
				onServer = t.Number()
			case ecs.Owner(e) != t.Self():
				onClient[t.Number()] = true
			}
		}
	})
	r.start(trackNetwork)
	p, _ := r.driver(nil)
	rival, kart := r.driver(nil)
	r.pedals.Get(r.copyOf(rival, kart)).Horn = true
	p.Draw = func() { require.LessOrEqual(t, r.kart.Get(r.copyOf(p, kart)).Horns, 1, "a press does not repeat") }
	r.Run(time.Second)
	assert.Equal(t, map[int64]bool{onServer: true}, onClient)
}

func TestOnlySharedSystemsAreGivenARivalsInput(t *testing.T) {
	r := newTrack(t)
	owners := map[ecs.PeerID]ecs.PeerID{}
	look := func(tick *ecs.Tick) {
		for e := range tick.Each(r.pedals) {
			require.Equal(t, tick.Self(), ecs.Owner(e))
			owners[tick.Self()] = ecs.Owner(e)
		}
	}
	r.game.AddClientSystem(look)
	r.game.AddFrameSystem(look)
	r.start(trackNetwork)
	r.driver(nil)
	r.driver(nil)
	assert.Len(t, owners, 2)
}

// The server gives all karts a new Y at every tick, which no client can foresee.
func TestAReplayStartsFromOneTickThoughSomeOfItsDatagramsAreLost(t *testing.T) {
	r := newTrack(t)
	r.game.AddServerSystem(func(t *ecs.Tick) {
		for e := range t.Each(r.kart) {
			r.kart.Get(e).Y = float64(t.Number())
			r.kart.Get(e).Speed = systems.Rand(t, e).Float64()
		}
	})
	rewinds, checking := 0, false
	r.game.AddRewindSystem(func(tick *ecs.Tick) {
		if !checking {
			return
		}
		rewinds++
		karts := 0
		for e := range tick.Each(r.kart) {
			karts++
			require.EqualValues(t, tick.Number(), r.kart.Get(e).Y)
		}
		require.Equal(t, 201, karts)
		require.True(t, tick.IsReplay())
	})
	r.start(netsim.Conditions{RTT: 100 * ms, Jitter: 15 * ms, Loss: 0.1})
	for range 200 {
		r.Server.Spawn(nil, r.kart)
	}
	p, _ := r.driver(nil)
	before := p.Stats().Received.Datagrams
	checking = true
	r.Run(3 * time.Second)
	assert.Greater(t, p.Stats().Received.Datagrams-before, int64(2*90), "a snapshot takes several")
	assert.Greater(t, rewinds, 40)
}

func TestBeyondTheLimitTheFarthestAreInterpolatedAndTheChangeIsSmooth(t *testing.T) {
	r := newTrack(t).start(trackNetwork)
	var karts []*donburi.Entry
	for i := range plan.MaxPredictedByAll + 20 {
		karts = append(karts, r.Server.Spawn(nil, r.kart))
		r.kart.SetValue(karts[i], Kart{Y: -1000 * float64(i), Speed: 1})
	}
	p, own := r.driver(nil)
	for i, e := range karts {
		require.Equal(t, i < plan.MaxPredictedByAll, ecs.IsPredicted(r.copyOf(p, e)), "kart %d", i)
	}

	last := map[*donburi.Entry]float64{}
	p.Draw = func() {
		for _, e := range []*donburi.Entry{karts[0], karts[len(karts)-1]} {
			x := r.kart.Get(r.copyOf(p, e)).X
			if before, ok := last[e]; ok {
				require.InDelta(t, 60.0/144, x-before, 60.0/144+1e-3, "it neither steps back nor leaps")
			}
			last[e] = x
		}
	}
	r.kart.Get(own).Y = -1000 * float64(len(karts))
	r.kart.Get(own).X = r.kart.Get(karts[0]).X
	r.Run(2 * time.Second)
	assert.True(t, ecs.IsInterpolated(r.copyOf(p, karts[0])))
	assert.Negative(t, r.ticksAhead(p, karts[0], 1))
	assert.Positive(t, r.ticksAhead(p, karts[len(karts)-1], 1))
}

func TestAKartThatChangesHandsStaysPredictedAndDropsItsInput(t *testing.T) {
	r := newTrack(t).start(trackNetwork)
	first, kart := r.driver(nil)
	second, _ := r.driver(nil)
	r.pedals.Get(r.copyOf(first, kart)).Gas = 1
	r.Run(time.Second)
	for _, p := range r.Players {
		p.Draw = func() { require.True(t, ecs.IsPredicted(r.copyOf(p, kart))) }
	}
	ecs.SetOwner(kart, second.ID())
	r.Run(time.Second)
	assert.Zero(t, r.pedals.GetValue(kart))

	r.pedals.Get(r.copyOf(second, kart)).Gas = -1
	r.Run(2 * time.Second)
	assert.InDelta(t, float64(first.Tick()-r.Server.Tick())-0.5, r.ticksAhead(first, kart, -1), 0.51)
	r.Converge()
}

func TestARivalsPredictedSpawnIsPredictedWithTheSameRandomNumbers(t *testing.T) {
	r := newTrack(t)
	var shell *donburi.Entry
	r.game.AddSystem(func(t *ecs.Tick) {
		for e := range t.Each(r.kart) {
			r.kart.Get(e).Y += systems.Rand(t, e).Float64()
		}
		for e := range t.Each(r.pedals) {
			if r.pedals.Get(e).Horn {
				if spawned := systems.SpawnPredicted(t, e, r.kart); t.IsServer() {
					shell = spawned
				}
			}
		}
	})
	r.start(trackNetwork)
	p, _ := r.driver(nil)
	rival, kart := r.driver(nil)
	r.pedals.Get(r.copyOf(rival, kart)).Horn = true
	r.Run(time.Second)
	before := p.Stats().ReplayedTicks
	r.Run(2 * time.Second)
	assert.True(t, ecs.IsPredicted(r.copyOf(p, shell)))
	assert.Equal(t, 3, p.World().Len())
	assert.Equal(t, before, p.Stats().ReplayedTicks)
	r.Converge()
}

func TestAKartIsPredictedAsSoonAsItComesIntoView(t *testing.T) {
	r := newTrack(t)
	type Place struct{ X, Y float64 }
	place := ecs.Component[Place](r.game, systems.Nearby("", 10, 1))
	r.start(trackNetwork)
	p, own := r.driver(nil)
	own.AddComponent(place)
	e := r.Server.Spawn(nil, r.kart, place)
	r.kart.Get(e).Speed = 1
	frames := 0
	p.Draw = func() {
		if _, ok := p.Replica(e); ok {
			frames++
			require.Greater(t, r.ticksAhead(p, e, 1), 3.0)
		}
	}
	for i := range 6 {
		place.Get(e).X = float64(100 * (i % 2))
		r.Run(time.Second)
	}
	assert.InDelta(t, 3*144, frames, 30)
}

func TestOthersAreInterpolatedWhileTheyAreSwitchedOffOrDoNotFitTheBudget(t *testing.T) {
	r := newTrack(t)
	r.game.AddServerSystem(func(t *ecs.Tick) {
		for e := range t.Each(r.kart) {
			r.kart.Get(e).Speed = systems.Rand(t, e).Float64()
		}
	})
	r.start(trackNetwork)
	p, own := r.driver(nil)
	e := r.Server.Spawn(nil, r.kart)
	for _, disabled := range []replication.Technique{replication.PredictionOfOthers, 0} {
		p.SetDisabled(disabled)
		r.Run(2 * time.Second)
		assert.Equal(t, disabled == 0, ecs.IsPredicted(r.copyOf(p, e)))
		assert.Equal(t, disabled == 0, r.ticksAhead(p, e, 1) > 0)
	}

	p.Conn.SetConditions(netsim.Conditions{RTT: 150 * ms, Bandwidth: 8000})
	for range 100 {
		r.Server.Spawn(nil, r.kart)
	}
	r.Run(15 * time.Second)
	assert.False(t, ecs.IsPredicted(r.copyOf(p, e)))
	assert.True(t, ecs.IsPredicted(r.copyOf(p, own)))
	p.Conn.SetConditions(trackNetwork)
	r.Run(15 * time.Second)
	assert.True(t, ecs.IsPredicted(r.copyOf(p, e)))
	r.Converge()
}

func TestWrongDeclarationsOfPredictingEveryoneNameTheirMend(t *testing.T) {
	for want, declare := range map[string]func(*ecs.Game){
		"input Pedals is Shared, but no other client could use it; make what it moves PredictedByAll, or drop Shared": func(g *ecs.Game) {
			ecs.Component[Kart](g, ecs.Predicted)
			ecs.Input[Pedals](g, ecs.Shared)
		},
		"no other client predicts kind car, which has it; make what the input moves PredictedByAll": func(g *ecs.Game) {
			kart := ecs.Component[Kart](g, ecs.Predicted)
			ecs.Kind(g, "ball", ecs.With(kart, ecs.PredictedByAll))
			ecs.Kind(g, "car", ecs.Has(kart, ecs.Input[Pedals](g, ecs.Shared)))
		},
		"declare it with ecs.Input, or drop Shared": func(g *ecs.Game) { ecs.Component[Kart](g, ecs.Shared) },
		"drop OwnerOnly or OthersOnly":              func(g *ecs.Game) { ecs.Component[Kart](g, ecs.PredictedByAll|ecs.OwnerOnly) },
		"which needs ServerAuthoritative":           func(g *ecs.Game) { ecs.Component[Kart](g, ecs.ClientAuthoritative, ecs.PredictedByAll) },
		"drop LagCompensated":                       func(g *ecs.Game) { ecs.Component[Kart](g, ecs.PredictedByAll, systems.LagCompensated(time.Second)) },
		"cannot be held back":                       func(g *ecs.Game) { ecs.Component[Kart](g, ecs.PredictedByAll, systems.Throttle(5)) },
		"make it Shared":                            func(g *ecs.Game) { ecs.Input[Pedals](g, ecs.PredictedByAll) },
		"is a resource":                             func(g *ecs.Game) { ecs.Resource[Kart](g, ecs.PredictedByAll) },
	} {
		g := ecs.NewGame("wrong")
		declare(g)
		assert.ErrorContains(t, g.Check(), want)
	}
}

func TestASpectatorInterpolatesWhatPlayersPredict(t *testing.T) {
	r := newTrack(t).start(trackNetwork)
	p, kart := r.driver(nil)
	r.pedals.Get(r.copyOf(p, kart)).Gas = 1
	relay, err := record.NewRelay(r.game, r.Server, nil)
	require.NoError(t, err)
	watcher, err := replication.NewClient(r.game, ecs.NewWorld(), relay.Server().Connect(), nil)
	require.NoError(t, err)
	p.Draw = func() {
		require.NoError(t, relay.Update(r.Network.Now()))
		require.NoError(t, watcher.Update(r.Network.Now()))
	}
	r.Run(2 * time.Second)
	shown, ok := watcher.Entry(ecs.ID(kart))
	require.True(t, ok)
	assert.False(t, ecs.IsPredicted(shown))
	assert.InDelta(t, r.kart.Get(kart).X-5, r.kart.Get(shown).X, 4.9)
	assert.Equal(t, Pedals{Gas: 1}, r.pedals.GetValue(shown))
}

func TestTheInspectorFindsNoFaultWithPredictingEveryone(t *testing.T) {
	r := newTrack(t)
	r.game.AddRewindSystem(func(*ecs.Tick) {})
	r.start(trackNetwork)
	p, own := r.driver(delayed(2, 0))
	rival, kart := r.driver(nil)
	onClient, onServer := inspect.Client(p.Client, &inspect.Options{CheckSystems: true}), inspect.Server(r.Server, nil)
	for i := range 20 {
		r.pedals.SetValue(r.copyOf(p, own), Pedals{Gas: int8(i % 2), Horn: true})
		r.pedals.SetValue(r.copyOf(rival, kart), Pedals{Gas: int8(i % 3), Horn: true})
		r.Run(200 * ms)
	}
	assert.Empty(t, onClient.Report().Offences)
	assert.Contains(t, onServer.Report().String(), "Pedals.Gas")
}

func TestARemovedComponentThatWasPredictedDoesNotComeBackFromThePast(t *testing.T) {
	r := newTrack(t)
	type Paint struct{ Shade float64 }
	paint := ecs.Component[Paint](r.game)
	r.start(trackNetwork)
	p, e := r.Join(nil), r.Server.Spawn(nil, r.kart, paint)
	r.kart.Get(e).Speed = 1
	r.Run(2 * time.Second)
	shown, last := r.copyOf(p, e), 0.0
	p.Draw = func() {
		if shown.HasComponent(r.kart) {
			require.True(t, ecs.IsPredicted(shown))
			last = r.kart.Get(shown).X
		}
	}
	e.RemoveComponent(r.kart)
	r.Run(time.Second)
	assert.Positive(t, last)
	assert.False(t, shown.HasComponent(r.kart))
}
