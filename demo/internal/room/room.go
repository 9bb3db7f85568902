// Package room runs one of the demo's games for people, with bots for company.
package room

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/transport"
)

// seatHeld is how long bots leave a seat free for a caller.
const seatHeld = 5 * time.Second

// Room is a server and its bots. It belongs to one goroutine.
type Room struct {
	Server *replication.Server

	game      *kit.Game
	company   int
	listeners []transport.Listener
	bots      []*Bot
	made      uint64      // bots so far
	held      []time.Time // when each seat that is held for a caller is free again
}

// New opens a room. While anyone is in it, that many bots play too, as far as there are seats.
func New(game *kit.Game, bots int, log *slog.Logger, listeners ...transport.Listener) (*Room, error) {
	srv, err := replication.NewServer(game.Rules, ecs.NewWorld(), Options(game))
	if err != nil {
		return nil, err
	}
	game.Host(srv)
	r := &Room{Server: srv, game: game, company: bots, listeners: listeners}
	srv.OnJoin(func(p *replication.Peer) {
		if !isBot(p) {
			r.held = r.held[min(len(r.held), 1):]
			log.Info("joined", "game", game.Name, "name", p.Identity().Name, "over", p.Stats().Transport)
		}
	})
	srv.OnLeave(func(p *replication.Peer, why error) {
		if !isBot(p) {
			log.Info("left", "game", game.Name, "name", p.Identity().Name, "why", why)
		}
	})
	return r, nil
}

// Run plays until ctx is done, and then says goodbye to everyone.
func (r *Room) Run(ctx context.Context) error {
	// Waking twice a tick keeps every tick within half of one of its time.
	clock := time.NewTicker(time.Second / time.Duration(2*r.game.Rules.TickRate()))
	defer clock.Stop()
	for {
		select {
		case <-ctx.Done():
			_ = r.Server.Close("the server has shut down") // nobody is left to tell of lost messages
			return nil
		case <-clock.C:
			if err := r.Update(time.Now()); err != nil {
				return err
			}
		}
	}
}

// Update runs the server and the bots. A bot leaves before a caller who needs its seat is heard.
func (r *Room) Update(now time.Time) error {
	callers := r.callers()
	for range callers {
		r.held = append(r.held, now.Add(seatHeld))
	}
	r.held = slices.DeleteFunc(r.held, now.After)
	if err := r.seatBots(); err != nil {
		return err
	}
	if err := r.Server.Update(now); err != nil {
		return err
	}
	for _, conn := range callers {
		r.Server.Accept(conn)
	}
	r.bots = slices.DeleteFunc(r.bots, func(b *Bot) bool { return b.Play(now) != nil })
	return nil
}

func (r *Room) callers() (all []transport.Conn) {
	for _, l := range r.listeners {
		for conn, _ := l.Accept(); conn != nil; conn, _ = l.Accept() {
			all = append(all, conn)
		}
	}
	return all
}

func (r *Room) seatBots() error {
	people := 0
	for p := range r.Server.Peers() {
		if !isBot(p) {
			people++
		}
	}
	wanted := 0
	if people > 0 {
		wanted = max(min(r.company, r.game.MaxPlayers-people-len(r.held)), 0)
	}
	for len(r.bots) > wanted {
		_ = r.bots[len(r.bots)-1].Close() // what a bot had left to say does not matter
		r.bots = r.bots[:len(r.bots)-1]
	}
	for len(r.bots) < wanted {
		b, err := NewBot(r.game, r.Server.Connect(), len(r.bots), r.made)
		if err != nil {
			return err
		}
		r.bots, r.made = append(r.bots, b), r.made+1
	}
	return nil
}
