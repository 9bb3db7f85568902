//go:build !js

package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/demo/internal/meter"
	"github.com/oyako-net/oyako/demo/internal/room"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

// A trial is a match of bots on a simulated network.
type trial struct {
	game    *kit.Game
	players int
	length  time.Duration
	netsim.Conditions
	seed uint64
}

// An outcome's rates are means for a client. They count all that was sent, lost or not, with IP, UDP and encryption.
type outcome struct {
	Converged   bool    `json:"converged"`
	Down        float64 `json:"down_kbps"`
	Up          float64 `json:"up_kbps"`
	Corrections int64   `json:"corrections"` // of all clients
	Inputs      int64   `json:"inputs"`
	LateInputs  int64   `json:"late_inputs"`

	difference error
}

func sim(flags *flag.FlagSet) func(context.Context, io.Writer, io.Writer) error {
	var t trial
	game := chooseGame(flags, "the game")
	flags.IntVar(&t.players, "players", 8, "how many bots play; left out, no more than the game seats")
	seconds := flags.Float64("seconds", 60, "how long they play, in virtual time")
	durationVar(flags, &t.RTT, "rtt", 100*time.Millisecond, "round trip")
	durationVar(flags, &t.Jitter, "jitter", 20*time.Millisecond, "the most by which a datagram is early or late")
	flags.Float64Var(&t.Loss, "loss", 0.05, "share of datagrams lost each way, from 0 to 1")
	flags.Uint64Var(&t.seed, "seed", 1, "decides the faults and the bots' choices")
	asJSON := flags.Bool("json", false, "print one JSON object")
	return func(ctx context.Context, out, progress io.Writer) error {
		if err := errors.Join(game.seats(flags, "players", &t.players), within("seconds", *seconds, 0.001, longest.Seconds()),
			within("rtt", t.RTT, 0, time.Hour), within("jitter", t.Jitter, 0, time.Hour), within("loss", t.Loss, 0, 1)); err != nil {
			return err
		}
		t.game, t.length = game.Game, duration(*seconds)
		o, err := t.run(ctx, meter.New(progress, "Simulating", int(*seconds)))
		if err != nil {
			return err
		}
		if *asJSON {
			err = json.NewEncoder(out).Encode(o)
		} else {
			t.print(out, o)
		}
		return errors.Join(err, o.difference)
	}
}

func (t trial) run(ctx context.Context, bar *progressbar.ProgressBar) (o outcome, err error) {
	defer bar.Close() //nolint:errcheck // it only erases the bar
	if err := t.game.Rules.Check(); err != nil {
		return o, err
	}
	m := netsim.NewMatch(exiter{}, t.game.Rules, &netsim.Options{Conditions: t.Conditions, Seed: t.seed, Server: room.Options(t.game)})
	t.game.Host(m.Server)
	for i := range t.players {
		p := m.Join(&netsim.PlayerOptions{Client: &replication.ClientOptions{Token: room.BotName(i)}})
		p.Input = t.game.Bot(p.Client, t.seed<<8+uint64(i))
	}
	for left := t.length; left > 0; left -= time.Second {
		if ctx.Err() != nil {
			return o, errors.New("interrupted before the end")
		}
		m.Run(min(left, time.Second))
		_ = bar.Add(1)
	}

	clientTime := t.length * time.Duration(t.players)
	for p := range m.Server.Peers() {
		s := p.Stats()
		o.Down, o.Inputs, o.LateInputs = o.Down+kbps(s.Sent.Bytes, clientTime), o.Inputs+s.Inputs, o.LateInputs+s.LateInputs
	}
	for _, p := range m.Players {
		s := p.Stats()
		o.Up, o.Corrections = o.Up+kbps(s.Sent.Bytes, clientTime), o.Corrections+s.Corrections
	}
	o.difference = m.TryConverge()
	o.Converged = o.difference == nil
	return o, nil
}

func (t trial) print(out io.Writer, o outcome) {
	fmt.Fprintf(out, "%s, %d players, %v at %v ±%v with %.4g%% loss, seed %d\n\n", t.game.Name, t.players, t.length, t.RTT, t.Jitter, 100*t.Loss, t.seed)
	fmt.Fprintf(out, "converged    %v\n", o.Converged)
	fmt.Fprintf(out, "down         %.1f kbit/s per client\n", o.Down)
	fmt.Fprintf(out, "up           %.1f kbit/s per client\n", o.Up)
	fmt.Fprintf(out, "corrections  %d in all\n", o.Corrections)
	fmt.Fprintf(out, "late inputs  %d of %d\n", o.LateInputs, o.Inputs)
}

// exiter stands where a match expects a test.
type exiter struct{}

func (exiter) Helper() {}

func (exiter) Fatal(args ...any) {
	fmt.Fprintln(os.Stderr, "demo:", fmt.Sprint(args...))
	os.Exit(1)
}
