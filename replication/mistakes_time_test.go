package replication_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/replication/thin"
)

func TestAGameGoesOnAfterOneWrongTime(t *testing.T) {
	wrongTimes := map[string]func(now time.Time) time.Time{
		"zero":          func(time.Time) time.Time { return time.Time{} },
		"decades back":  func(now time.Time) time.Time { return now.AddDate(-50, 0, 0) },
		"decades ahead": func(now time.Time) time.Time { return now.AddDate(50, 0, 0) },
		"far ahead":     func(time.Time) time.Time { return time.Unix(1<<60, 0) },
		"an hour back":  func(now time.Time) time.Time { return now.Add(-time.Hour) },
		"an hour ahead": func(now time.Time) time.Time { return now.Add(time.Hour) },
	}
	for name, wrong := range wrongTimes {
		for _, side := range []string{"server", "client", "thin client"} {
			for _, frame := range []int{0, 60} {
				t.Run(fmt.Sprint(name, " on the ", side, " in frame ", frame), func(t *testing.T) {
					playWithWrongTime(t, func(s string, f int, now time.Time) time.Time {
						if s == side && f == frame {
							return wrong(now)
						}
						return now
					})
				})
			}
		}
	}
}

// playWithWrongTime plays three seconds, and checks that the ticks run and the inputs count in the last of them.
func playWithWrongTime(t *testing.T, clock func(side string, frame int, now time.Time) time.Time) {
	m := declareWalkGame(t)
	srv, err := replication.NewServer(m.game, ecs.NewWorld(), nil)
	require.NoError(t, err)
	m.trackPlayers(srv)
	network := netsim.NewNetwork(0, cleanNet)
	srv.Listen(network.Listener())
	client := m.newClient(network.Dial())
	bot, err := thin.NewClient(m.game, m.velocity, network.Dial(), nil)
	require.NoError(t, err)
	for frame := range 180 {
		network.Advance(frameTime)
		now := network.Now()
		if frame == 120 {
			m.walk(client, 1)
			bot.Input.X = 1
		}
		require.NoError(t, errors.Join(srv.Update(clock("server", frame, now)), client.Update(clock("client", frame, now)), bot.Update(clock("thin client", frame, now))))
	}
	assert.InDelta(t, 180, srv.Tick(), 16)
	assert.InDelta(t, srv.Tick(), client.ShownTick(), 15)
	require.Equal(t, 2, srv.World().Len())
	for e := range ecs.All(srv.World(), m.position) {
		assert.InDelta(t, 55, m.position.Get(e).X, 10, "player %d", ecs.Owner(e))
	}
}
