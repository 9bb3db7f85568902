package record_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plantest"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/replication/record"
)

// relayMatch is a match with a relay and one watcher.
type relayMatch struct {
	*netsim.Match
	t       *testing.T
	relay   *record.Relay
	watcher *replication.Client
}

func newRelayMatch(t *testing.T, game *ecs.Game, m *netsim.Match, delay time.Duration) *relayMatch {
	relay, err := record.NewRelay(game, m.Server, &record.RelayOptions{Delay: delay})
	require.NoError(t, err)
	watcher, err := replication.NewClient(game, ecs.NewWorld(), relay.Server().Connect(), nil)
	require.NoError(t, err)
	return &relayMatch{m, t, relay, watcher}
}

// run plays some ticks, and calls draw, which may be nil, after each.
func (s *relayMatch) run(ticks int, draw func()) {
	for range ticks {
		next := s.Server.Tick() + 1
		s.Until(func() bool { return s.Server.Tick() >= next })
		require.NoError(s.t, s.relay.Update(s.Network.Now()))
		require.NoError(s.t, s.watcher.Update(s.Network.Now()))
		if draw != nil {
			draw()
		}
	}
}

func TestAWatcherSeesTheGameAfterTheDelay(t *testing.T) {
	for _, seconds := range []int{0, 1, 40} {
		m := newParade(t)
		m.Run(time.Second)
		m.Server.ChangeLevel("square", marcher)
		s, truth, compared := newRelayMatch(t, parade, m, time.Duration(seconds)*time.Second), trackHistory(m.Server), 0
		s.watcher.SetDisabled(replication.Interpolation)
		s.run(60*seconds, func() { require.Empty(t, plantest.State(s.watcher)) })
		s.run(30, nil)
		s.run(300, func() {
			if want, ok := truth[m.Server.Tick()-int64(60*seconds)]; ok {
				require.Equal(t, want, plantest.Digest(s.watcher))
				compared++
			}
		})
		assert.Equal(t, 100, compared)
		assert.Equal(t, "square", s.watcher.Level())
	}
}

func TestAWatcherAffectsNothing(t *testing.T) {
	s := newRelayMatch(t, parade, newParade(t), 0)
	for _, server := range []*replication.Server{s.Server, s.relay.Server()} {
		heckles.On(server, func(*ecs.Tick, ecs.Received[Heckle]) { t.Error("a watcher was heard") })
	}
	var heard []int64
	cheers.On(s.watcher, func(tick *ecs.Tick, m ecs.Received[Cheer]) {
		heard = append(heard, m.Value.Tick)
		tick.Spawn(confetti)
		assert.NoError(t, heckles.Send(tick, ecs.ToServer(), Heckle{}))
	})
	s.run(180, func() {
		if tick := s.Server.Tick(); tick%3 == 0 {
			require.Equal(t, plantest.State(s.Server), plantest.State(s.relay.Server()))
		}
	})
	assert.Equal(t, []int64{50, 103, 140}, heard[len(heard)-3:])
	ecs.SetOwner(first(t, s.Server.World(), marcher), s.watcher.ID())
	s.run(30, nil)
	_, owns := s.watcher.Mine()
	assert.False(t, owns)
	_, known := s.Server.Peer(s.watcher.ID())
	assert.False(t, known)
}

func TestARelayPlaysOutItsDelayBeforeItEnds(t *testing.T) {
	s := newRelayMatch(t, parade, newParade(t), time.Second)
	s.run(120, nil)
	_ = s.Server.Close("over")
	now := s.Network.Now()
	require.NoError(t, s.relay.Update(now.Add(time.Second/2)))
	require.ErrorIs(t, s.relay.Update(now.Add(time.Second)), replication.ErrClosed)
	assert.Equal(t, s.Server.Tick(), s.relay.Server().Tick())
	_ = s.relay.Close("good night")
	assert.ErrorContains(t, s.watcher.Update(now.Add(time.Second)), "good night")
}

func TestARelayNamesABadArgument(t *testing.T) {
	live := newParade(t).Server
	_, err := record.NewRelay(parade, live, &record.RelayOptions{Delay: -time.Second})
	require.EqualError(t, err, "a relay's delay is -1s; make it from 0 to 10m0s")
	_, err = record.NewRelay(ecs.NewGame("chess"), live, nil)
	require.EqualError(t, err, `the server runs game "parade", not "chess"`)
	_, err = record.NewRelay(parade, live, &record.RelayOptions{Server: &replication.ServerOptions{MaxPlayers: -1}})
	assert.ErrorContains(t, err, "MaxPlayers")
}
