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
	"github.com/oyako-net/oyako/demo/internal/room"
	"github.com/oyako-net/oyako/demo/internal/terminal"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

// simulation is a match of bots on a simulated network.
type simulation struct {
	game    *kit.Game
	players int
	length  time.Duration
	netsim.Conditions
	seed uint64
}

// simResult is what a simulation measured. Its rates are means per client. They count all that was sent,
// lost or not, with IP, UDP and encryption.
type simResult struct {
	Converged   bool    `json:"converged"`
	Down        float64 `json:"down_kbps"`
	Up          float64 `json:"up_kbps"`
	Corrections int64   `json:"corrections"` // of all clients
	Inputs      int64   `json:"inputs"`
	LateInputs  int64   `json:"late_inputs"`

	difference error // how a client differs from the server, if one does
}

// simCommand runs a simulation, and fails if the clients do not converge.
func simCommand(flags *flag.FlagSet) func(context.Context, io.Writer, io.Writer) error {
	var sim simulation
	game := newGameFlag(flags, "the game")
	flags.IntVar(&sim.players, "players", 8, "how many bots play; left out, no more than the game seats")
	seconds := flags.Float64("seconds", 60, "how long they play, in virtual time")
	durationVar(flags, &sim.RTT, "rtt", 100*time.Millisecond, "round trip")
	durationVar(flags, &sim.Jitter, "jitter", 20*time.Millisecond, "the most by which a datagram is early or late")
	flags.Float64Var(&sim.Loss, "loss", 0.05, "share of datagrams lost each way, from 0 to 1")
	flags.Uint64Var(&sim.seed, "seed", 1, "decides the faults and the bots' choices")
	asJSON := flags.Bool("json", false, "print one JSON object")
	return func(ctx context.Context, out, progress io.Writer) error {
		if err := errors.Join(game.checkPlayers(flags, "players", &sim.players), checkRange("seconds", *seconds, 0.001, maxDuration.Seconds()),
			checkRange("rtt", sim.RTT, 0, time.Hour), checkRange("jitter", sim.Jitter, 0, time.Hour), checkRange("loss", sim.Loss, 0, 1)); err != nil {
			return err
		}
		sim.game, sim.length = game.Game, duration(*seconds)
		result, err := sim.run(ctx, terminal.ProgressBar(progress, "Simulating", int(*seconds)))
		if err != nil {
			return err
		}
		if *asJSON {
			err = json.NewEncoder(out).Encode(result)
		} else {
			sim.print(out, result)
		}
		return errors.Join(err, result.difference)
	}
}

func (sim simulation) run(ctx context.Context, bar *progressbar.ProgressBar) (result simResult, err error) {
	defer bar.Close() //nolint:errcheck // it only erases the bar
	if err := sim.game.Rules.Check(); err != nil {
		return result, err
	}
	m := netsim.NewMatch(exitOnFatal{}, sim.game.Rules, &netsim.Options{Conditions: sim.Conditions, Seed: sim.seed, Server: room.ServerOptions(sim.game)})
	sim.game.Host(m.Server)
	for i := range sim.players {
		p := m.Join(&netsim.PlayerOptions{Client: &replication.ClientOptions{Token: room.BotName(i)}})
		p.Input = sim.game.Bot(p.Client, sim.seed<<8+uint64(i))
	}
	for left := sim.length; left > 0; left -= time.Second {
		if ctx.Err() != nil {
			return result, errors.New("interrupted before the end")
		}
		m.Run(min(left, time.Second))
		_ = bar.Add(1)
	}

	clientTime := sim.length * time.Duration(sim.players)
	for p := range m.Server.Peers() {
		s := p.Stats()
		result.Down += kbps(s.Sent.Bytes, clientTime)
		result.Inputs += s.Inputs
		result.LateInputs += s.LateInputs
	}
	for _, p := range m.Players {
		s := p.Stats()
		result.Up += kbps(s.Sent.Bytes, clientTime)
		result.Corrections += s.Corrections
	}
	result.difference = m.TryConverge()
	result.Converged = result.difference == nil
	return result, nil
}

func (sim simulation) print(out io.Writer, result simResult) {
	fmt.Fprintf(out, "%s, %d players, %v at %v ±%v with %.4g%% loss, seed %d\n\n", sim.game.Name, sim.players, sim.length, sim.RTT, sim.Jitter, 100*sim.Loss, sim.seed)
	fmt.Fprintf(out, "converged    %v\n", result.Converged)
	fmt.Fprintf(out, "down         %.1f kbit/s per client\n", result.Down)
	fmt.Fprintf(out, "up           %.1f kbit/s per client\n", result.Up)
	fmt.Fprintf(out, "corrections  %d in all\n", result.Corrections)
	fmt.Fprintf(out, "late inputs  %d of %d\n", result.LateInputs, result.Inputs)
}

// exitOnFatal takes the place of the *testing.T that netsim.NewMatch expects.
type exitOnFatal struct{}

func (exitOnFatal) Helper() {}

func (exitOnFatal) Fatal(args ...any) {
	fmt.Fprintln(os.Stderr, "demo:", fmt.Sprint(args...))
	os.Exit(1)
}
