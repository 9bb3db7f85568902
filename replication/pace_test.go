package replication_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/replication/record"
	"github.com/oyako-net/oyako/systems"
)

type (
	// pacedCounter counts ticks, and its owner's presses.
	pacedCounter struct {
		Ticks   float64
		Presses int
	}
	pacedComet struct{ X float64 }
	pacedKeys  struct {
		Press bool `net:"pressed"`
	}
	pacedChat struct{ Text string }
)

// pacedMatch has a player with a counter, another counter that it does not own, and a comet that it simulates.
type pacedMatch struct {
	*netsim.Match
	game                 *ecs.Game
	counter              *donburi.ComponentType[pacedCounter]
	comet                *donburi.ComponentType[pacedComet]
	keys                 *donburi.ComponentType[pacedKeys]
	chat                 *ecs.MessageType[pacedChat]
	player               *netsim.Player
	own, other, reckoned *donburi.Entry
	heard                int
}

func newPacedMatch(t *testing.T, c netsim.Conditions, prediction ecs.Flag) *pacedMatch {
	m := &pacedMatch{game: ecs.NewGame("paced")}
	m.counter, m.keys = ecs.Component[pacedCounter](m.game, prediction), ecs.Input[pacedKeys](m.game)
	m.comet = ecs.Component[pacedComet](m.game, ecs.ClientSimulated, ecs.Predicted, systems.Simulate(func(c *pacedComet, _ float32) { c.X++ }, 0.1))
	m.chat = ecs.Message[pacedChat](m.game, ecs.Ordered)
	m.chat.OnClient(func(*ecs.Tick, ecs.Received[pacedChat]) { m.heard++ })
	m.game.AddSystem(func(tick *ecs.Tick) {
		for e := range tick.Each(m.counter) {
			c := m.counter.Get(e)
			c.Ticks++
			if tick.IsServer() {
				require.EqualValues(t, c.Ticks, tick.Number())
			}
			if e.HasComponent(m.keys) && m.keys.Get(e).Press {
				c.Presses++
			}
		}
	})
	m.Match = netsim.NewMatch(t, m.game, &netsim.Options{Conditions: c, Seed: 1, FrameRate: 144})
	m.own, m.other, m.reckoned = m.Server.Spawn(nil, m.counter, m.keys), m.Server.Spawn(nil, m.counter), m.Server.Spawn(nil, m.comet)
	m.player = m.Join(nil)
	m.Run(time.Second)
	ecs.SetOwner(m.own, m.player.ID())
	m.Run(4 * time.Second)
	return m
}

func (m *pacedMatch) shown(e *donburi.Entry) pacedCounter {
	shown, _ := m.player.Replica(e)
	return m.counter.GetValue(shown)
}

func (m *pacedMatch) press() {
	own, _ := m.player.Replica(m.own)
	m.keys.Get(own).Press = true
}

var pacedNetwork = netsim.Conditions{RTT: 150 * time.Millisecond, Jitter: 10 * time.Millisecond, Loss: 0.02}

func TestAPauseStopsTheGameAndNothingElse(t *testing.T) {
	for _, prediction := range []ecs.Flag{ecs.Predicted, ecs.PredictedByAll} {
		m := newPacedMatch(t, pacedNetwork, prediction)
		before := m.player.Stats().Corrections
		m.Server.Pause()
		stoppedAt := m.Server.Tick()
		m.Run(2 * time.Second)
		m.press()
		require.NoError(t, m.chat.Send(m.Server, ecs.ToAll(), pacedChat{"back soon"}))
		late := m.Join(nil)
		late.Draw = func() { require.GreaterOrEqual(t, late.Tick(), int64(0)) }
		m.Run(30 * time.Second)

		assert.Equal(t, stoppedAt, m.Server.Tick())
		assert.Equal(t, 1, m.heard)
		for _, p := range m.Players {
			assert.Zero(t, p.Speed())
			assert.Equal(t, stoppedAt, p.Tick())
			assert.EqualValues(t, stoppedAt, p.ShownTick())
			for _, e := range []*donburi.Entry{m.own, m.other} {
				shown, _ := p.Replica(e)
				assert.Equal(t, pacedCounter{Ticks: float64(stoppedAt)}, m.counter.GetValue(shown))
			}
			shown, _ := p.Replica(m.reckoned)
			assert.EqualValues(t, stoppedAt, m.comet.Get(shown).X)
		}

		replayed := m.player.Stats().ReplayedTicks
		m.Server.Unpause()
		m.Run(3 * time.Second)
		assert.InDelta(t, stoppedAt+3*60-20, m.Server.Tick(), 5)
		assert.Equal(t, replayed, m.player.Stats().ReplayedTicks, "it has been announced")
		assert.LessOrEqual(t, m.player.Stats().Corrections, before+1)
		assert.Zero(t, m.counter.Get(m.own).Presses)
		assert.Zero(t, late.Stats().Corrections)
		m.Converge()
	}
}

func TestSlowMotionIsSmoothAndNeedsNoCorrection(t *testing.T) {
	for _, speed := range []float64{0.5, 0.25, 0.1} {
		t.Run(fmt.Sprint(speed), func(t *testing.T) {
			m := newPacedMatch(t, netsim.Conditions{RTT: 150 * time.Millisecond, Jitter: 10 * time.Millisecond}, ecs.Predicted)
			before := m.player.Stats()
			last := [2]float64{m.shown(m.own).Ticks, m.shown(m.other).Ticks}
			m.player.Draw = func() {
				for i, e := range []*donburi.Entry{m.own, m.other} {
					step := (m.shown(e).Ticks - last[i]) * 144 / 60
					require.True(t, step > speed/2 && step < 1.3, "entity %d moves at %.2f after %v", i, step, m.Elapsed())
					last[i] = m.shown(e).Ticks
				}
			}
			require.NoError(t, m.Server.SetSpeed(speed))
			m.Run(2 * time.Second)
			from := m.Server.Tick()
			for range 10 {
				m.press()
				m.Run(time.Second)
			}
			assert.InDelta(t, 600*speed, m.Server.Tick()-from, 1)
			assert.Equal(t, speed, m.Server.Speed())
			assert.Equal(t, speed, m.player.Speed())
			assert.InDelta(t, before.Lead, m.player.Stats().Lead, float64(50*time.Millisecond))

			require.NoError(t, m.chat.Send(m.Server, ecs.ToAll(), pacedChat{}))
			m.Run(140 * time.Millisecond)
			assert.Equal(t, 1, m.heard, "it does not wait for a snapshot")

			require.NoError(t, m.Server.SetSpeed(1))
			m.Run(3 * time.Second)
			assert.Equal(t, 10, m.counter.Get(m.own).Presses)
			assert.Equal(t, before.ReplayedTicks, m.player.Stats().ReplayedTicks)
			assert.Zero(t, m.player.Peer().Stats().Loss)
		})
	}
}

func TestASpeedThatChangesAtEveryTickIsFollowed(t *testing.T) {
	m := newPacedMatch(t, pacedNetwork, ecs.PredictedByAll)
	before := m.player.Stats()
	for i := range 2400 {
		require.NoError(t, m.Server.SetSpeed(0.6+0.4*math.Cos(float64(i)/50)))
		m.Run(time.Second / 60)
	}
	assert.Equal(t, before.Corrections, m.player.Stats().Corrections)
	assert.Less(t, m.player.Stats().Received.Bytes-before.Received.Bytes, int64(40*5000))
	m.Converge()
}

func TestASpeedOutOfRangeIsRefused(t *testing.T) {
	m := newPacedMatch(t, pacedNetwork, ecs.Predicted)
	for _, speed := range []float64{0, 0.09, 1.5, -1, math.NaN()} {
		assert.ErrorContains(t, m.Server.SetSpeed(speed), "make it from 0.1 to 1, or call Pause")
	}
	m.Run(time.Second)
	assert.EqualValues(t, 1, m.Server.Speed())
}

func TestARelaysWatchersFollowThePaceAfterItsDelay(t *testing.T) {
	m := newPacedMatch(t, pacedNetwork, ecs.Predicted)
	relay, err := record.NewRelay(m.game, m.Server, &record.RelayOptions{Delay: 3 * time.Second})
	require.NoError(t, err)
	watcher, err := replication.NewClient(m.game, ecs.NewWorld(), relay.Server().Connect(), nil)
	require.NoError(t, err)
	m.player.Draw = func() {
		require.NoError(t, relay.Update(m.Network.Now()))
		require.NoError(t, watcher.Update(m.Network.Now()))
	}
	m.Run(5 * time.Second)
	require.NoError(t, m.Server.SetSpeed(0.25))
	m.Run(2 * time.Second)
	assert.EqualValues(t, 1, watcher.Speed())
	m.Run(3 * time.Second)
	assert.EqualValues(t, 0.25, watcher.Speed())
	m.Server.Pause()
	m.Run(5 * time.Second)
	assert.EqualValues(t, m.Server.Tick(), watcher.ShownTick())
}

func TestAChaseSlowsDownWithTheGame(t *testing.T) {
	game := ecs.NewGame("chased")
	place := ecs.Component[struct{ X float64 }](game, ecs.Name("Place"), systems.Chase("X", nil, 1))
	game.AddServerSystem(func(tick *ecs.Tick) {
		for e := range tick.Each(place) {
			place.Get(e).X++
		}
	})
	m := netsim.NewMatch(t, game, nil)
	e, p := m.Server.Spawn(nil, place), m.Join(nil)
	require.NoError(t, m.Server.SetSpeed(0.25))
	m.Run(5 * time.Second)
	shown, _ := p.Replica(e)
	last := place.Get(shown).X
	p.Draw = func() {
		require.Less(t, place.Get(shown).X-last, 0.3)
		last = place.Get(shown).X
	}
	m.Run(2 * time.Second)
	assert.InDelta(t, place.Get(e).X, last, 4)
}

// The client gets snapshots of the pause before it hears of that, and takes their ticks for slow ones.
func TestAPauseInSlowMotionThatIsHeardOfLateDoesNotPutAClientAhead(t *testing.T) {
	m := newPacedMatch(t, pacedNetwork, ecs.Predicted)
	require.NoError(t, m.Server.SetSpeed(0.25))
	m.Run(2 * time.Second)
	for round := range 6 {
		m.player.Conn.Break()
		m.Run(300 * time.Millisecond)
		m.Server.Pause()
		m.Run(time.Second)
		m.player.Reconnect()
		m.Run(200 * time.Millisecond)
		m.Server.Unpause()
		m.Run(1500 * time.Millisecond)
		require.InDelta(t, m.Server.Tick(), m.player.Tick(), 5)
		m.press()
		m.Run(time.Second)
		require.Equal(t, round+1, m.counter.Get(m.own).Presses)
	}
}

func TestAPressInAPauseIsDroppedThoughAnInputDelayWouldPutItAfterThat(t *testing.T) {
	m := newPacedMatch(t, pacedNetwork, ecs.Predicted)
	require.NoError(t, m.player.SetInputDelay(replication.InputDelay{Min: 6}))
	m.Server.Pause()
	m.Run(time.Second)
	m.Server.Unpause()
	m.player.Draw = func() {
		if m.player.Speed() == 0 {
			m.press()
		}
	}
	m.Run(2 * time.Second)
	assert.Zero(t, m.counter.Get(m.own).Presses)
}
