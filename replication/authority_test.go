package replication_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
)

// counter is the simplest component.
type counter struct{ N int32 }

// counterScenario is an entity with a counter that its owner writes, and a player who observes it.
type counterScenario struct {
	scenario
	counter         *donburi.ComponentType[counter]
	owner, observer *netsim.Player
	entity          *donburi.Entry
}

func newCounterScenario(t *testing.T, c netsim.Conditions, opts ...ecs.Option) counterScenario {
	game := ecs.NewGame("counters")
	s := counterScenario{counter: ecs.Component[counter](game, append(opts, ecs.ClientAuthoritative)...)}
	s.scenario = newScenario(t, game, c)
	s.owner, s.observer = s.addPlayer(), s.addPlayer()
	s.entity = s.Server.Spawn(s.peer(s.owner), s.counter)
	s.Converge()
	return s
}

func (s counterScenario) at(p *netsim.Player) *counter { return s.counter.Get(s.copyOf(p, s.entity)) }

func (s counterScenario) everyoneHas(n int32) {
	s.t.Helper()
	s.Run(2 * time.Second)
	assert.Equal(s.t, []int32{n, n, n}, []int32{s.counter.Get(s.entity).N, s.at(s.owner).N, s.at(s.observer).N}, "server, owner, observer")
}

func TestAValidatorAcceptsAdjustsAndRejects(t *testing.T) {
	var olds []int32
	s := newCounterScenario(t, jitteryNet, ecs.Validate(func(w ecs.Write[counter]) bool {
		olds = append(olds, w.Old.N)
		w.New.N = min(w.New.N, 100)
		return w.New.N >= 0
	}))
	for _, step := range []struct{ written, held int32 }{{7, 7}, {500, 100}, {-1, 100}, {8, 8}} {
		s.at(s.owner).N = step.written
		s.everyoneHas(step.held)
	}
	assert.Equal(t, []int32{0, 7, 100, 100}, olds, "each write is judged once")
	assert.EqualValues(t, 2, s.peer(s.owner).Stats().Overruled)
}

func TestASpeedLimitNeverCatchesAnHonestOwner(t *testing.T) {
	s := newCounterScenario(t, netsim.Conditions{RTT: 300 * time.Millisecond, Jitter: 80 * time.Millisecond, Loss: 0.2, Burst: 4},
		ecs.Validate(func(w ecs.Write[counter]) bool { return w.Old.N == 0 || float32(w.New.N-w.Old.N) <= 60*w.Seconds+1.5 }))
	s.owner.Input = func() { s.at(s.owner).N = int32(s.owner.Tick()) }
	s.Run(100 * time.Second)
	assert.Zero(t, s.peer(s.owner).Stats().Overruled)
	assert.Greater(t, s.counter.Get(s.entity).N, int32(6000))
}

func TestTheServerOverrulesAnOwnerWhoThenGoesOn(t *testing.T) {
	s := newCounterScenario(t, jitteryNet)
	s.owner.Input = func() { s.at(s.owner).N++ }
	s.Run(time.Second)
	s.counter.Get(s.entity).N = 1000

	s.Until(func() bool {
		require.GreaterOrEqual(t, s.counter.Get(s.entity).N, int32(1000), "a write from before the overrule")
		return s.at(s.observer).N > 1060
	})
}

func TestAnOwnersWriteIsNotEchoedBack(t *testing.T) {
	s := newCounterScenario(t, jitteryNet)
	n := int32(0)
	s.owner.Input = func() {
		require.Equal(t, n, s.at(s.owner).N)
		n++
		s.at(s.owner).N = n
	}
	s.Run(2 * time.Second)
	s.owner.Input = nil
	s.everyoneHas(n)
}

func TestOwnershipGoesToTheServerAndBack(t *testing.T) {
	s := newCounterScenario(t, cleanNet)
	s.at(s.owner).N = 1
	s.everyoneHas(1)
	var held, watched []int32
	s.observer.Draw = func() {
		held = append(held, s.counter.Get(s.entity).N)
		watched = append(watched, s.at(s.observer).N)
	}

	s.at(s.owner).N = 99 // it is still on its way when the entity changes hands
	s.Run(40 * time.Millisecond)
	ecs.SetOwner(s.entity, ecs.Nobody)
	s.counter.Get(s.entity).N = 2
	s.Run(snapshotTime)
	ecs.SetOwner(s.entity, s.owner.ID())
	s.everyoneHas(2)
	s.at(s.owner).N = 1 // the value that the server last had from it
	s.everyoneHas(1)

	assert.Equal(t, []int32{2, 1}, slices.Compact(held[3:]))
	assert.Equal(t, []int32{1, 2, 1}, slices.Compact(watched))
}

func TestOwnershipGoesFromOnePlayerToAnother(t *testing.T) {
	s := newCounterScenario(t, jitteryNet)
	s.owner.Input = func() { s.at(s.owner).N = -1 }
	s.Run(time.Second)
	ecs.SetOwner(s.entity, s.observer.ID())
	s.Until(func() bool { return ecs.IsMine(s.copyOf(s.observer, s.entity)) })
	s.at(s.observer).N = 5
	s.Run(2 * time.Second)

	assert.EqualValues(t, 5, s.counter.Get(s.entity).N)
	s.owner.Input = nil
	s.Converge()
	assert.Equal(t, s.observer.ID(), ecs.Owner(s.copyOf(s.owner, s.entity)))
}

func TestAnOwnerIsHeardThroughEveryEpoch(t *testing.T) {
	s := newCounterScenario(t, netsim.Conditions{})
	for n := range int32(4090) {
		s.counter.Get(s.entity).N = -n
		s.Run(time.Second / 60)
	}
	for n := range int32(12) {
		s.counter.Get(s.entity).N = -n
		s.everyoneHas(-n)
		s.at(s.owner).N = n
		s.everyoneHas(n)
	}
	assert.Greater(t, s.peer(s.owner).Stats().Overruled, int64(4096))
}

func TestAnOwnerIsHeardAfterItsLatencyFalls(t *testing.T) {
	s := newCounterScenario(t, netsim.Conditions{RTT: 1500 * time.Millisecond})
	s.owner.Input = func() { s.at(s.owner).N++ }
	s.Run(3 * time.Second)
	s.Network.SetConditions(netsim.Conditions{})
	s.Run(5 * time.Second)
	s.owner.Input = nil
	s.everyoneHas(s.at(s.owner).N)
}

func TestWhatAClientDoesToOthersEntitiesIsUndone(t *testing.T) {
	for name, meddle := range map[string]func(*donburi.Entry){
		"write":           func(e *donburi.Entry) { cScore.Get(e).Stamp = 9 },
		"write an aim":    func(e *donburi.Entry) { cAim.Get(e).ServerStamp = 9 },
		"add an input":    func(e *donburi.Entry) { donburi.Add(e, cKeys, &stateKeys{9}) },
		"remove":          func(e *donburi.Entry) { e.RemoveComponent(cScore) },
		"despawn":         func(e *donburi.Entry) { e.Remove() },
		"claim ownership": func(e *donburi.Entry) { ecs.SetOwner(e, 2) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t, stateGame, cleanNet)
			owner, meddler := s.addPlayer(), s.addPlayer()
			e := s.Server.Spawn(s.peer(owner), cScore, cAim, cKeys)
			s.Converge()

			meddle(s.copyOf(meddler, e))
			s.Converge()
			assert.Zero(t, cScore.Get(e).Stamp+cAim.Get(e).ServerStamp+int32(cKeys.Get(e).Push))
			assert.Equal(t, owner.ID(), ecs.Owner(e))
		})
	}
}

func TestASystemsWriteToWhatItOnlyReadsEndsWithTheTick(t *testing.T) {
	game := ecs.NewGame("meddling")
	level := ecs.Component[counter](game)
	var read []int32
	game.AddClientSystem(func(t *ecs.Tick) {
		for e := range t.All(level) {
			read = append(read, level.Get(e).N)
			level.Get(e).N++
		}
	})
	s := newScenario(t, game, cleanNet)
	level.Get(s.Server.Spawn(nil, level)).N = 4
	s.addPlayer()
	s.Run(time.Second)
	assert.Equal(t, []int32{4}, slices.Compact(read))
}
