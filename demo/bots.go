//go:build !js

package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"text/tabwriter"
	"time"

	"github.com/oyako-net/oyako/demo/internal/room"
	"github.com/oyako-net/oyako/replication/transport"
)

func botsCommand(game, address string) string {
	return fmt.Sprintf("go run ./demo bots -game %s -addr %s", game, address)
}

func bots(flags *flag.FlagSet) func(context.Context, io.Writer, io.Writer) error {
	address := flags.String("addr", udpAddress, "the UDP `host:port` of demo serve, or the URL of the demo's page")
	code := flags.String("room", "", "with a URL, the `code` of a room; by default a quick match")
	game := chooseGame(flags, "the game that it serves")
	count := flags.Int("n", 4, "how many bots")
	seconds := flags.Float64("seconds", 0, "how long they play; 0 is until Ctrl-C")
	return func(ctx context.Context, out, _ io.Writer) error {
		if err := errors.Join(game.seats(flags, "n", count), within("seconds", *seconds, 0, longest.Seconds())); err != nil {
			return err
		}
		var team []*room.Bot
		defer func() {
			for _, b := range team {
				_ = b.Close() // what a bot had left to say does not matter
			}
		}()
		for i := range *count {
			conn, token, err := destination{*address, game.Name, *code}.dial(ctx, room.BotName(game.Bots+i))
			if err != nil {
				return err
			}
			b, err := room.NewBot(game.Game, conn, token, rand.Uint64())
			if err != nil {
				return err
			}
			team = append(team, b)
		}
		fmt.Fprintf(out, "Playing %s at %s. Ctrl-C stops it.\n", game.Name, *address)
		start := time.Now()
		err := playBots(ctx, team, game.Rules.TickRate(), duration(*seconds))
		return errors.Join(err, printBots(out, team, time.Since(start)))
	}
}

// playBots goes on for d, or without end if that is zero, unless the server ends the game.
func playBots(ctx context.Context, team []*room.Bot, rate int, d time.Duration) error {
	frames := time.NewTicker(time.Second / time.Duration(rate))
	defer frames.Stop()
	for start := time.Now(); ctx.Err() == nil && (d == 0 || time.Since(start) < d); <-frames.C {
		for _, b := range team {
			err := b.Play(time.Now())
			if goodbye, ok := errors.AsType[*transport.GoodbyeError](err); ok && b.ID() != 0 {
				return fmt.Errorf("the server said goodbye: %q", goodbye.Reason)
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}

func printBots(out io.Writer, team []*room.Bot, played time.Duration) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "player\tentities\tround trip\tdown kbit/s\tup kbit/s\tcorrections\t")
	for _, b := range team {
		if s := b.Stats(); b.ID() != 0 {
			fmt.Fprintf(table, "%d\t%d\t%v\t%.1f\t%.1f\t%d\t\n", b.ID(), b.World().Len(), s.RTT.Round(100*time.Microsecond),
				kbps(s.Received.Bytes, played), kbps(s.Sent.Bytes, played), s.Corrections)
		}
	}
	return table.Flush()
}

func kbps(bytes int64, d time.Duration) float64 { return float64(bytes) * 8 / 1000 / d.Seconds() }
