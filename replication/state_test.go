package replication_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

const snapshotTime = time.Second / 30

// lose drops all that goes one way while something happens, and for one snapshot after.
func (s scenario) lose(p *netsim.Player, toServer bool, happen func()) {
	p.Conn.Filter(func(up bool, _ []byte) bool { return up != toServer })
	happen()
	s.Run(snapshotTime)
	p.Conn.Filter(nil)
}

func TestAnEntityThatRestedWhileEveryCounterWrappedIsFollowed(t *testing.T) {
	game := ecs.NewGame("rest", ecs.SendRate(60))
	score, aim := ecs.Component[stamped](game), ecs.Component[stateAim](game, ecs.ClientAuthoritative)
	s := newScenario(t, game, cleanNet)
	owner := s.addPlayer()
	e := s.Server.Spawn(s.peer(owner), score, aim)

	s.Run(70_000 * time.Second / 60)
	score.SetValue(e, stampOf(1))
	aim.Get(s.copyOf(owner, e)).ServerStamp = 2
	s.Run(time.Second)

	assert.Equal(t, stampOf(1), score.GetValue(s.copyOf(owner, e)))
	assert.EqualValues(t, 2, aim.Get(e).ServerStamp)
	assert.Zero(t, owner.Stats().Dropped+s.peer(owner).Stats().Dropped)
}

func TestIDsStayDistinctThroughEveryGeneration(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes 135,000 snapshots")
	}
	game := ecs.NewGame("generations", ecs.SendRate(60))
	score := ecs.Component[stamped](game, ecs.Latest)
	s := newScenario(t, game, netsim.Conditions{})
	p, seen := s.addPlayer(), map[ecs.NetID]int{}
	for n := range int32(4100) {
		e := s.Server.Spawn(nil, score)
		score.SetValue(e, stampOf(n))
		seen[ecs.ID(e)]++
		s.Run(50 * time.Millisecond)
		require.Equal(t, stampOf(n), score.GetValue(s.copyOf(p, e)))
		e.Remove()
		s.Run(600 * time.Millisecond) // until its index is free again
	}
	assert.Len(t, seen, 4095, "one index has gone through all its generations")
	assert.Zero(t, p.World().Len())
}

func TestALostChangeArrivesThoughOnlyAnotherFollows(t *testing.T) {
	for name, change := range map[string]func(s scenario, e *donburi.Entry){
		"write":   func(_ scenario, e *donburi.Entry) { cPosition.Get(e).X = 5 },
		"spawn":   func(s scenario, _ *donburi.Entry) { s.Server.Spawn(nil, cPosition) },
		"despawn": func(_ scenario, e *donburi.Entry) { e.Remove() },
		"add":     func(_ scenario, e *donburi.Entry) { e.AddComponent(cFlag) },
		"remove":  func(_ scenario, e *donburi.Entry) { e.RemoveComponent(cPosition) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t, stateGame, cleanNet)
			e, other := s.Server.Spawn(nil, cPosition, cScore), s.Server.Spawn(nil, cScore)
			p := s.addPlayer()

			s.lose(p, false, func() { change(s, e) })
			cScore.SetValue(other, stampOf(1))
			if e.Valid() {
				cScore.SetValue(e, stampOf(1))
			}
			s.Converge()
			assert.Positive(t, s.peer(p).Stats().Sent.Datagrams-p.Stats().Received.Datagrams)
		})
	}
}

func TestAValueThatGoesBackIsSentThoughItsAckWasLost(t *testing.T) {
	s := newScenario(t, stateGame, cleanNet)
	e := s.Server.Spawn(nil, cScore)
	cScore.SetValue(e, stampOf(1))
	p := s.addPlayer()

	s.lose(p, true, func() {
		cScore.SetValue(e, stampOf(2))
		s.Until(func() bool { return cScore.Get(s.copyOf(p, e)).Stamp == 2 })
		cScore.SetValue(e, stampOf(1))
		s.Run(200 * time.Millisecond)
	})
	assert.Equal(t, stampOf(1), cScore.GetValue(s.copyOf(p, e)))
}

// keepMoving makes entities that change at every tick, for a time.
func (s scenario) keepMoving(entities []*donburi.Entry, d time.Duration) {
	for end := s.Elapsed() + d; s.Elapsed() < end; s.Run(time.Second / 60) {
		for _, e := range entities {
			spot := cPosition.Get(e)
			spot.Stamped, spot.X = stampOf(spot.Stamped.Stamp+1), spot.X+0.25
		}
	}
}

func (s scenario) spawnMany(n int) (entities []*donburi.Entry) {
	for i := range int32(n) {
		e := s.Server.Spawn(nil, cName, cPosition)
		cName.SetValue(e, stateName{i})
		entities = append(entities, e)
	}
	return entities
}

func TestBunchedDoubledAndReorderedDatagramsFindTheirBaselines(t *testing.T) {
	s := newScenario(t, stateGame, netsim.Conditions{RTT: 300 * time.Millisecond, Jitter: 150 * time.Millisecond, Duplicate: 0.3, Reorder: 0.3, Loss: 0.1})
	entities, p := s.spawnMany(100), s.Join(nil)
	checkInvariants(t, p)
	for range 5 {
		p.Stall(400 * time.Millisecond)
		s.keepMoving(entities, time.Second)
	}
	s.Converge()
}

func TestAReferenceWaitsForItsTargetAndNeverNamesAnother(t *testing.T) {
	s := newScenario(t, stateGame, jitteryNet)
	target, holder := s.Server.Spawn(nil, cScore), s.Server.Spawn(nil, cLink)
	cLink.Get(holder).To = target.Entity()
	shown := false
	s.Server.SetView(func(_ *replication.Peer, e *donburi.Entry) bool { return shown || e == holder })
	p := s.addPlayer()
	reads := func() donburi.Entity { return cLink.Get(s.copyOf(p, holder)).To }
	assert.Equal(t, donburi.Null, reads(), "before its target")

	shown = true
	s.Converge()
	assert.Equal(t, s.copyOf(p, target).Entity(), reads(), "without a further write")

	target.Remove()
	s.Run(2 * time.Second)
	s.Server.Spawn(nil, cScore) // in the target's place, on both sides
	s.Converge()
	assert.Equal(t, donburi.Null, reads(), "after its target")
}

func TestAPlayerWhoJoinsAtAnyTickGetsExactlyItsOwnView(t *testing.T) {
	s := newScenario(t, stateGame, jitteryNet)
	s.Server.OnJoin(func(p *replication.Peer) {
		e := s.Server.Spawn(p, cHand, cOwnerOnly, cOthersOnly)
		cHand.SetValue(e, stateHand{Cards: 1, Bluff: 2})
	})
	entities := s.spawnMany(5)
	for range 8 {
		s.Join(nil)
		s.keepMoving(entities, 3*time.Second/60)
	}
	s.Converge()

	for _, p := range s.Players {
		require.Len(t, entriesWith(p.World(), cHand), 8)
		for _, e := range entriesWith(p.World(), cHand) {
			mine := ecs.Owner(e) == p.ID()
			assert.Equal(t, map[bool]stateHand{true: {Cards: 1}, false: {Bluff: 2}}[mine], cHand.GetValue(e))
			assert.Equal(t, mine, e.HasComponent(cOwnerOnly))
			assert.Equal(t, !mine, e.HasComponent(cOthersOnly))
		}
	}
}

func TestAnEntityHiddenChangedAndShownIsOneCopyWithCurrentValues(t *testing.T) {
	for _, away := range []time.Duration{snapshotTime, 3 * snapshotTime, 2 * time.Second} {
		t.Run(fmt.Sprint(away), func(t *testing.T) {
			s := newScenario(t, stateGame, jitteryNet)
			entities, shown := s.spawnMany(1), true
			s.Server.SetView(func(*replication.Peer, *donburi.Entry) bool { return shown })
			p := s.Join(nil)
			checkInvariants(t, p)
			for range 10 {
				shown = !shown
				s.keepMoving(entities, away)
			}
			s.Converge()

			assert.Equal(t, 1, p.World().Len())
			assert.Equal(t, cPosition.GetValue(entities[0]), cPosition.GetValue(s.copyOf(p, entities[0])))
			assert.True(t, ecs.IsInterpolated(s.copyOf(p, entities[0])))
		})
	}
}
