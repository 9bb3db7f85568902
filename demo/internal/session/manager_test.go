package session

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/demo/internal/games"
	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/replication/transport"
)

// fixture is a Manager in an arena for one player, on the virtual time of a synctest bubble.
type fixture struct {
	*Manager
	match   *netsim.Match
	network *netsim.Conn
	offline bool
	canvas  kit.Canvas
}

func runCase(t *testing.T, name string, test func(*testing.T, *fixture)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			v := &fixture{match: netsim.NewMatch(t, games.Arena.Rules, &netsim.Options{Server: &replication.ServerOptions{MaxPlayers: 1, Grace: 3 * time.Second}})}
			games.Arena.Host(v.match.Server)
			v.Manager = New(games.Arena, func(bool) (transport.Conn, string, error) {
				if v.offline {
					return nil, "", errors.New("offline")
				}
				v.network = v.match.Network.Dial()
				return v.network, "visitor", nil
			})
			test(t, v)
		})
	})
}

func (v *fixture) play(d time.Duration) Phase {
	const frame = 20 * time.Millisecond
	for range d / frame {
		v.canvas.Begin(kit.V(800, 600), 0.02)
		v.Frame(time.Now(), &kit.Input{}, &v.canvas)
		time.Sleep(frame)
		synctest.Wait()
		v.match.Run(frame)
	}
	return v.Phase
}

func TestThePlayerComesBack(t *testing.T) {
	runCase(t, "from a silence", func(t *testing.T, v *fixture) {
		require.Equal(t, Playing, v.play(time.Second))
		v.network.Outage(3 * time.Second)
		assert.Equal(t, Stalled, v.play(2500*time.Millisecond))
		assert.Equal(t, Playing, v.play(time.Second))
	})
	runCase(t, "from a drop, as the same player", func(t *testing.T, v *fixture) {
		v.play(time.Second)
		v.network.Break()
		assert.Equal(t, Playing, v.play(2*time.Second))
		assert.Equal(t, ecs.PeerID(1), v.Client.ID())
	})
	runCase(t, "from a long drop, as a new player", func(t *testing.T, v *fixture) {
		v.play(time.Second)
		v.network.Break()
		v.offline = true
		assert.Equal(t, Reconnecting, v.play(5*time.Second))
		assert.NotEmpty(t, v.canvas.Texts, "the world stays on the screen")
		v.offline = false
		assert.Equal(t, Playing, v.play(3*time.Second))
		assert.Equal(t, ecs.PeerID(2), v.Client.ID())
	})
}

func TestThePlayerIsToldWhyTheGameEnded(t *testing.T) {
	for why, cause := range map[string]func(*fixture){
		"The server cannot be reached. Is it still running?": func(v *fixture) { v.offline = true },
		"The game is full (1 players).": func(v *fixture) {
			v.match.Join(nil)
			v.match.Run(time.Second)
		},
		"The server has shut down.": func(v *fixture) {
			v.play(time.Second)
			_ = v.match.Server.Close("the server has shut down")
		},
		"The connection to the server was lost.": func(v *fixture) {
			v.play(time.Second)
			v.network.Break()
			v.offline = true
		},
		"This page is from another build than the server. Reload it.": func(v *fixture) {
			other := *games.Arena
			other.Rules, other.View = ecs.NewGame("other"), func(*replication.Client) kit.View { return emptyView{} }
			v.game = &other
		},
	} {
		runCase(t, why, func(t *testing.T, v *fixture) {
			cause(v)
			assert.Equal(t, Ended, v.play(20*time.Second))
			assert.Equal(t, why, v.Why)
		})
	}
}

type emptyView struct{}

func (emptyView) Read(*kit.Input)  {}
func (emptyView) Draw(*kit.Canvas) {}

func TestSettingsOutlastTheConnection(t *testing.T) {
	runCase(t, "latency", func(t *testing.T, v *fixture) {
		require.Error(t, v.Apply(Settings{Conditions: netsim.Conditions{Loss: 2}}))
		v.play(time.Second)
		require.NoError(t, v.Apply(Settings{Conditions: netsim.Conditions{RTT: 300 * time.Millisecond}, Ghosts: true}))
		v.play(3 * time.Second)
		assert.InDelta(t, 0.32, v.Client.Stats().RTT.Seconds(), 0.04)
		v.network.Break()
		v.play(5 * time.Second)
		assert.InDelta(t, 0.32, v.Client.Stats().RTT.Seconds(), 0.04)
		assert.True(t, v.canvas.Ghosts)
	})
}
