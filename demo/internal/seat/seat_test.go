package seat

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

// A visit is a seat in an arena for one, on the virtual time of a synctest bubble.
type visit struct {
	*Seat
	match   *netsim.Match
	line    *netsim.Conn
	offline bool
	canvas  kit.Canvas
}

func story(t *testing.T, name string, tell func(*testing.T, *visit)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			v := &visit{match: netsim.NewMatch(t, games.Arena.Rules, &netsim.Options{Server: &replication.ServerOptions{MaxPlayers: 1, Grace: 3 * time.Second}})}
			games.Arena.Host(v.match.Server)
			v.Seat = New(games.Arena, func(bool) (transport.Conn, string, error) {
				if v.offline {
					return nil, "", errors.New("offline")
				}
				v.line = v.match.Network.Dial()
				return v.line, "visitor", nil
			})
			tell(t, v)
		})
	})
}

func (v *visit) stay(d time.Duration) Phase {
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

func TestASeatComesBack(t *testing.T) {
	story(t, "from a silence", func(t *testing.T, v *visit) {
		require.Equal(t, Playing, v.stay(time.Second))
		v.line.Outage(3 * time.Second)
		assert.Equal(t, Stalled, v.stay(2500*time.Millisecond))
		assert.Equal(t, Playing, v.stay(time.Second))
	})
	story(t, "from a drop, as the same player", func(t *testing.T, v *visit) {
		v.stay(time.Second)
		v.line.Break()
		assert.Equal(t, Playing, v.stay(2*time.Second))
		assert.Equal(t, ecs.PeerID(1), v.Client.ID())
	})
	story(t, "from a long drop, as a new player", func(t *testing.T, v *visit) {
		v.stay(time.Second)
		v.line.Break()
		v.offline = true
		assert.Equal(t, Reconnecting, v.stay(5*time.Second))
		assert.NotEmpty(t, v.canvas.Texts, "the world stays on the screen")
		v.offline = false
		assert.Equal(t, Playing, v.stay(3*time.Second))
		assert.Equal(t, ecs.PeerID(2), v.Client.ID())
	})
}

func TestASeatSaysWhyItEnded(t *testing.T) {
	for why, mishap := range map[string]func(*visit){
		"The server cannot be reached. Is it still running?": func(v *visit) { v.offline = true },
		"The game is full (1 players).": func(v *visit) {
			v.match.Join(nil)
			v.match.Run(time.Second)
		},
		"The server has shut down.": func(v *visit) {
			v.stay(time.Second)
			_ = v.match.Server.Close("the server has shut down")
		},
		"The connection to the server was lost.": func(v *visit) {
			v.stay(time.Second)
			v.line.Break()
			v.offline = true
		},
		"This page is from another build than the server. Reload it.": func(v *visit) {
			other := *games.Arena
			other.Rules, other.View = ecs.NewGame("other"), func(*replication.Client) kit.View { return blank{} }
			v.game = &other
		},
	} {
		story(t, why, func(t *testing.T, v *visit) {
			mishap(v)
			assert.Equal(t, Ended, v.stay(20*time.Second))
			assert.Equal(t, why, v.Why)
		})
	}
}

type blank struct{}

func (blank) Read(*kit.Input)  {}
func (blank) Draw(*kit.Canvas) {}

func TestALessonOutlastsTheConnection(t *testing.T) {
	story(t, "latency", func(t *testing.T, v *visit) {
		require.Error(t, v.Teach(Lesson{Conditions: netsim.Conditions{Loss: 2}}))
		v.stay(time.Second)
		require.NoError(t, v.Teach(Lesson{Conditions: netsim.Conditions{RTT: 300 * time.Millisecond}, Ghosts: true}))
		v.stay(3 * time.Second)
		assert.InDelta(t, 0.32, v.Client.Stats().RTT.Seconds(), 0.04)
		v.line.Break()
		v.stay(5 * time.Second)
		assert.InDelta(t, 0.32, v.Client.Stats().RTT.Seconds(), 0.04)
		assert.True(t, v.canvas.Ghosts)
	})
}
