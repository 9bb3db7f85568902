package room

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/demo/arena"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

func TestBotsKeepCompanyAndGiveUpTheirSeats(t *testing.T) {
	game := *arena.Game
	game.MaxPlayers = 3
	network := netsim.NewNetwork(1, netsim.Conditions{RTT: 200 * time.Millisecond})
	r, err := New(&game, 5, slog.New(slog.DiscardHandler), network.Listener())
	require.NoError(t, err)

	people := map[*replication.Client]error{}
	run := func(frames int) (names []string) {
		for range frames {
			network.Advance(time.Second / 60)
			require.NoError(t, r.Update(network.Now()))
			for c := range people {
				people[c] = c.Update(network.Now())
			}
		}
		for p := range r.Server.Peers() {
			names = append(names, p.Identity().Name)
		}
		return names
	}
	join := func(name string) *replication.Client {
		c, err := replication.NewClient(game.Rules, ecs.NewWorld(), network.Dial(), &replication.ClientOptions{Token: name})
		require.NoError(t, err)
		people[c] = nil
		return c
	}

	assert.Empty(t, run(60))
	join("first")
	assert.Equal(t, []string{"first", "Miso bot", "Nori bot"}, run(60))

	join("second")
	run(1)
	third := join("third")
	assert.Equal(t, []string{"first", "second", "third"}, run(60))

	fourth := join("fourth")
	run(60)
	assert.ErrorContains(t, people[fourth], "the game is full")

	require.NoError(t, third.Close())
	assert.Equal(t, []string{"first", "second", "Miso bot"}, run(6*60))
	for c := range people {
		_ = c.Close()
	}
	assert.Empty(t, run(60))
}

func TestANameIsOneShortVisibleLine(t *testing.T) {
	for given, shown := range map[string]string{
		"":                        "Guest",
		" \t\u200b":               "Guest",
		"  a\nb\x1b[2J":           "a b [2J",
		"\u202eright to left":     "right to left",
		"<b>bold</b>":             "<b>bold</b>",
		strings.Repeat("親子", 100): strings.Repeat("親子", 7),
	} {
		assert.Equal(t, shown, tidy(given))
	}
}
