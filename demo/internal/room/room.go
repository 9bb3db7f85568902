//go:build !js

package room

import (
	"cmp"
	"log/slog"
	"slices"
	"time"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/lobby"
)

// LobbyGame returns a game for a lobby. While a person is in one of its rooms, up to that many bots
// fill the free places. Each function in onOpen is called with each new room.
func LobbyGame(game *kit.Game, bots int, log *slog.Logger, onOpen ...func(*lobby.Room)) lobby.Game {
	return lobby.Game{Rules: game.Rules, Seats: game.MaxPlayers, Server: *ServerOptions(game), Parallel: true, Host: func(r *lobby.Room) {
		SetUpServer(game, r.Server(), log)
		pool := &botPool{room: r, game: game, maxBots: bots}
		r.OnUpdate(pool.update)
		for _, setUp := range onOpen {
			setUp(r)
		}
	}}
}

// SetUpServer runs a game's Host, and logs the people who join, return and leave.
func SetUpServer(game *kit.Game, srv *replication.Server, log *slog.Logger) {
	game.Host(srv)
	srv.OnJoin(func(p *replication.Peer) {
		if !isBot(p) {
			log.Info("joined", "game", game.Name, "name", p.Identity().Name, "over", p.Stats().Transport)
		}
	})
	srv.OnConnectionChange(func(p *replication.Peer) {
		if p.Connected() {
			log.Info("returned", "game", game.Name, "name", p.Identity().Name, "over", p.Stats().Transport)
		}
	})
	srv.OnLeave(func(p *replication.Peer, why error) {
		if !isBot(p) {
			log.Info("left", "game", game.Name, "name", p.Identity().Name, "why", why)
		}
	})
}

// botPool adds, removes and runs the bots of one room.
type botPool struct {
	room    *lobby.Room
	game    *kit.Game
	maxBots int
	bots    []*Bot
	created uint64 // how many bots there have been; the next one's seed
}

// update brings the number of bots to what is wanted, and plays one frame of each.
// A bot leaves as soon as a person holds a ticket for its place.
func (pool *botPool) update(now time.Time) {
	places := cmp.Or(pool.game.Places, pool.game.MaxPlayers)
	wanted := 0
	for p := range pool.room.Server().Peers() {
		if !isBot(p) {
			wanted = min(pool.maxBots, max(places-pool.room.Listing().Players, 0))
			break
		}
	}
	for len(pool.bots) > wanted {
		_ = pool.bots[len(pool.bots)-1].Close() // a bot's undelivered messages do not matter
		pool.bots = pool.bots[:len(pool.bots)-1]
	}
	for len(pool.bots) < wanted {
		b, err := NewBot(pool.game, pool.room.Server().Connect(), botToken(BotName(len(pool.bots))), pool.created)
		if err != nil {
			panic(err) // the room's server runs the same rules
		}
		pool.bots = append(pool.bots, b)
		pool.created++
	}
	pool.bots = slices.DeleteFunc(pool.bots, func(b *Bot) bool { return b.Play(now) != nil })
}
