//go:build !js

// Package room fits the demo's games to a lobby, with bots for company.
package room

import (
	"log/slog"
	"slices"
	"time"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/lobby"
)

// Hosted returns a game for a lobby. While anyone is in one of its rooms, that many bots
// play too, as far as there are seats. Each room is also shown to the extras as it opens.
func Hosted(game *kit.Game, bots int, log *slog.Logger, extras ...func(*lobby.Room)) lobby.Game {
	return lobby.Game{Rules: game.Rules, Seats: game.MaxPlayers, Server: *Options(game), Parallel: true, Host: func(r *lobby.Room) {
		Host(game, r.Server(), log)
		r.OnUpdate((&company{room: r, game: game, size: bots}).play)
		for _, extra := range extras {
			extra(r)
		}
	}}
}

// Host sets a server up for a game, and logs the people who come and go.
func Host(game *kit.Game, srv *replication.Server, log *slog.Logger) {
	game.Host(srv)
	srv.OnJoin(func(p *replication.Peer) {
		if !isBot(p) {
			log.Info("joined", "game", game.Name, "name", p.Identity().Name, "over", p.Stats().Transport)
		}
	})
	srv.OnLeave(func(p *replication.Peer, why error) {
		if !isBot(p) {
			log.Info("left", "game", game.Name, "name", p.Identity().Name, "why", why)
		}
	})
}

// company is a room's bots.
type company struct {
	room *lobby.Room
	game *kit.Game
	size int
	bots []*Bot
	made uint64 // bots so far
}

// play gives up a bot's seat as soon as somebody holds a ticket for it.
func (c *company) play(now time.Time) {
	wanted := 0
	for p := range c.room.Server().Peers() {
		if !isBot(p) {
			wanted = min(c.size, c.game.MaxPlayers-c.room.Listing().Players)
			break
		}
	}
	for len(c.bots) > wanted {
		_ = c.bots[len(c.bots)-1].Close() // what a bot had left to say does not matter
		c.bots = c.bots[:len(c.bots)-1]
	}
	for len(c.bots) < wanted {
		b, err := NewBot(c.game, c.room.Server().Connect(), BotName(len(c.bots)), c.made)
		if err != nil {
			panic(err) // the room's server runs the same rules
		}
		c.bots, c.made = append(c.bots, b), c.made+1
	}
	c.bots = slices.DeleteFunc(c.bots, func(b *Bot) bool { return b.Play(now) != nil })
}
