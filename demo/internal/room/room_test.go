//go:build !js

package room

import (
	"crypto/rand"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/demo/internal/games"
	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/lobby"
	"github.com/oyako-net/oyako/replication/transport"
)

func TestBotsKeepCompanyAndGiveUpTheirSeats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		game := *games.Arena
		game.MaxPlayers = 3
		var r *lobby.Room
		l, err := lobby.New(nil, LobbyGame(&game, 5, slog.New(slog.DiscardHandler), func(opened *lobby.Room) { r = opened }))
		require.NoError(t, err)
		defer l.Close()
		listing, err := l.Create(t.Context(), lobby.RoomRequest{Game: game.Name})
		require.NoError(t, err)

		var people []*replication.Client
		namesAfterASecond := func() (names []string) {
			for range 60 {
				time.Sleep(time.Second / 60)
				for _, c := range people {
					_ = c.Update(time.Now())
				}
			}
			require.NoError(t, r.Do(func() {
				for p := range r.Server().Peers() {
					names = append(names, p.Identity().Name)
				}
			}))
			return names
		}
		join := func(name string) {
			ticket, err := l.Join(t.Context(), listing.Code, lobby.Guest{Name: name})
			require.NoError(t, err)
			near, far := transport.Pipe()
			l.Accept(far) // a pipe, like the connection of a bot
			c, err := replication.NewClient(game.Rules, ecs.NewWorld(), near, &replication.ClientOptions{Token: ticket.Token})
			require.NoError(t, err)
			require.NoError(t, c.Update(time.Now()))
			people = append(people, c)
		}

		assert.Empty(t, namesAfterASecond())
		join("first")
		assert.Equal(t, []string{"first", "Miso bot", "Nori bot"}, namesAfterASecond())
		join("second")
		join("third")
		assert.Equal(t, []string{"first", "second", "third"}, namesAfterASecond())
		require.NoError(t, people[2].Close())
		assert.Equal(t, []string{"first", "second", "Miso bot"}, namesAfterASecond())
		for _, c := range people {
			_ = c.Close()
		}
		assert.Empty(t, namesAfterASecond())

		// Bots join only a person, so they show that this player has not passed for one of them.
		join("Nori bot")
		assert.Equal(t, []string{"Nori bot", "Miso bot", "Nori bot"}, namesAfterASecond())
	})
}

func TestOnlyTheSecretMakesAPlayerABot(t *testing.T) {
	name := BotName(0)
	for _, over := range []string{"pipe", "udp"} {
		who, err := admit(replication.Applicant{Token: botToken(name), Transport: over})
		require.NoError(t, err)
		assert.Equal(t, replication.Identity{Name: name, Data: botMarker{}}, who)

		for _, token := range []string{"", name, " " + name, botSecret[1:] + " " + name, botSecret + "A " + name, rand.Text() + " " + name} {
			who, err := admit(replication.Applicant{Token: token, Transport: over, Remote: "local"})
			require.NoError(t, err)
			assert.Nil(t, who.Data, "%q over %s", token, over)
		}
	}
}

func TestPongsBotGivesItsPaddleToAFriend(t *testing.T) {
	inRoom(t, kit.Games["pong"], nil, func(f *fixture) {
		ann := f.join("Ann")
		require.Contains(f, ann.canvas.Texts, "Miso bot")
		f.join("Bob")
		assert.Subset(f, ann.canvas.Texts, []string{"Ann", "Bob", "First to 5"})
		f.tell("leave", "Bob")
		f.play(time.Second)
		assert.Contains(f, ann.canvas.Texts, "Miso bot")
	})
}
