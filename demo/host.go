//go:build !js

package main

import (
	"cmp"
	"context"
	"crypto/ecdh"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/oyako-net/oyako/demo/internal/handover"
	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/demo/internal/room"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/udp"
)

const (
	// crashTimeout is the silence after which a player takes the other side to have crashed.
	crashTimeout     = 2 * time.Second
	progressInterval = 2 * time.Second
)

// hostCommand plays the co-op with one bot, which hosts it or joins another that does.
func hostCommand(flags *flag.FlagSet) func(context.Context, io.Writer, io.Writer) error {
	address := flags.String("addr", "", "UDP `host:port` at which this player hosts (default "+udpAddress+", or with -join a free port on 127.0.0.1)")
	join := flags.String("join", "", "the `host:port` of a player who hosts; without it this one starts a game")
	name := flags.String("name", "", "the player's `name`; by default one of the bots'")
	return func(ctx context.Context, out, _ io.Writer) error {
		if *join != "" {
			*address = cmp.Or(*address, "127.0.0.1:0")
		}
		*address = cmp.Or(*address, udpAddress)
		listener, err := udp.Listen(*address, &udp.ListenOptions{Timeout: crashTimeout})
		if err != nil {
			return listenError("addr", *address, err)
		}
		defer listener.Close() //nolint:errcheck // the program is ending

		game := kit.Games["coop"]
		opts := handover.Options{
			Name:     cmp.Or(*name, room.BotName(rand.Int())),
			Listener: listener,
			At:       handover.Endpoint{Address: listener.Addr().String(), ServerKey: listener.PublicKey().Bytes()},
			Dial:     func(to handover.Endpoint) (transport.Conn, error) { return dialPlayer(ctx, to) },
			Server:   *room.ServerOptions(game),
			Play:     func(c *replication.Client) func() { return game.Bot(c, rand.Uint64()) },
			Log:      newLogger(out),
		}
		opts.SetUp = func(srv *replication.Server) {
			room.SetUpServer(game, srv, opts.Log)
			fmt.Fprintf(out, "Join with: go run ./demo host -join %s\n", localAddress(listener.Addr()))
		}
		fmt.Fprintf(out, "Playing %s as %s. Ctrl-C leaves the game to the others.\n", game.Name, opts.Name)
		var player *handover.Player
		if *join == "" {
			player, err = game.Handover.Host(opts)
		} else {
			player, err = game.Handover.Join(*join, opts)
		}
		if err != nil {
			return err
		}
		return playUntilLeft(ctx, player, game.Rules.TickRate(), opts.Log)
	}
}

func dialPlayer(ctx context.Context, to handover.Endpoint) (conn transport.Conn, err error) {
	opts := &udp.DialOptions{Timeout: crashTimeout}
	if len(to.ServerKey) > 0 {
		opts.ServerKey, err = ecdh.X25519().NewPublicKey(to.ServerKey)
		if err != nil {
			return nil, fmt.Errorf("the key of the host at %q is not valid: %w", to.Address, err)
		}
	}
	conn, err = udp.Dial(ctx, to.Address, opts)
	if err != nil {
		return nil, fmt.Errorf("cannot reach a host at %q; is demo host running there? (%w)", to.Address, err)
	}
	return conn, nil
}

// playUntilLeft runs a player's frames, and logs its progress. When ctx ends the player quits, which takes a host a moment.
func playUntilLeft(ctx context.Context, player *handover.Player, rate int, log *slog.Logger) error {
	frames := time.NewTicker(time.Second / time.Duration(rate))
	defer frames.Stop()
	for loggedAt := time.Now(); ; <-frames.C {
		now := time.Now()
		if ctx.Err() != nil {
			player.Quit(now)
		}
		if err := player.Update(now); errors.Is(err, handover.ErrLeft) {
			return nil
		} else if err != nil {
			return err
		}
		if !player.IsPlaying() {
			loggedAt = now
		} else if now.Sub(loggedAt) >= progressInterval {
			loggedAt = now
			tick := player.Client().Tick()
			if srv := player.Server(); srv != nil {
				tick = srv.Tick()
			}
			log.Info("playing", "tick", tick, "at", player.Progress())
		}
	}
}
