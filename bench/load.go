package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"

	"github.com/oyako-net/oyako/bench/internal/cli"
	"github.com/oyako-net/oyako/bench/internal/crowd"
	"github.com/oyako-net/oyako/bench/internal/load"
)

func runLoad(args []string, out io.Writer) (err error) {
	var (
		scenario load.Scenario
		opts     load.Options
	)
	flags := flag.NewFlagSet("load", flag.ContinueOnError)
	asJSON := flags.Bool("json", false, "print one JSON object")
	flags.IntVar(&scenario.Clients, "clients", 1000, "how many players there are")
	flags.IntVar(&scenario.Entities, "entities", 10_000, "how many walkers there are, the players' included")
	flags.IntVar(&scenario.FullClients, "sample", 8, "how many of the clients decode everything, and are checked")
	flags.BoolVar(&scenario.WAN, "wan", false, "spread round trips over 30 to 200 ms, and lose 5% of datagrams each way")
	flags.Uint64Var(&scenario.Seed, "seed", 1, "decides the crowd's walk, the round trips and the losses")
	flags.IntVar(&opts.Workers, "workers", 2, "the server's ServerOptions.Workers")
	seconds := flags.Int("seconds", 15, "how long to measure")
	profile := flags.String("cpuprofile", "", "write the server's CPU profile to this `file`")
	play := flags.Bool("play", false, "be the clients' process, which the command starts by itself")
	operands, err := cli.Parse(flags, args, "Usage: go run ./bench load [flags]", out)
	switch {
	case err != nil:
		return err
	case *play:
		runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0)/2, 1))
		return load.RunClients(os.Stdin, out)
	case len(operands) > 0:
		return fmt.Errorf("unexpected argument %q; load takes only flags", operands[0])
	}
	if err := errors.Join(checkScenario(scenario), checkRange("seconds", *seconds, 1, 3600), checkRange("workers", opts.Workers, 1, 256)); err != nil {
		return err
	}
	scenario.FullClients = min(scenario.FullClients, scenario.Clients)
	opts.Ticks = *seconds * crowd.Rate
	if *profile != "" {
		var file *os.File
		file, err = os.Create(*profile)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		opts.Profile = file
	}
	report, err := measureLoad(scenario, opts)
	if err != nil {
		return err
	}
	if *asJSON {
		return cli.JSON(out, report)
	}
	printLoad(out, scenario, report)
	return nil
}

func checkScenario(scenario load.Scenario) error {
	if err := checkRange("clients", scenario.Clients, 1, 10_000); err != nil {
		return err
	}
	return errors.Join(checkRange("entities", scenario.Entities, scenario.Clients, 1_000_000), checkRange("sample", scenario.FullClients, 1, 10_000))
}

func checkRange(flag string, value, least, most int) error {
	if value < least || value > most {
		return fmt.Errorf("-%s is %d; make it %d to %d", flag, value, least, most)
	}
	return nil
}

// measureLoad runs the server in this process and the clients in a child process. The child exits when its standard input
// closes, so it never outlives this one.
func measureLoad(scenario load.Scenario, opts load.Options) (report load.Report, err error) {
	self, err := os.Executable()
	if err != nil {
		return report, err
	}
	clients := exec.Command(self, "load", "-play")
	clients.Stderr = os.Stderr
	to, err := clients.StdinPipe()
	if err != nil {
		return report, err
	}
	from, err := clients.StdoutPipe()
	if err != nil {
		return report, err
	}
	if err := clients.Start(); err != nil {
		return report, err
	}
	progress := cli.NewProgress(opts.Ticks)
	defer progress.Close()
	progress.Describe(fmt.Sprint(scenario.Clients, " clients"))
	opts.Progress = progress.Add
	report, err = load.Serve(scenario, opts, to, from)
	_, _ = io.Copy(io.Discard, from) // the child would block on a report that nobody reads
	if failed := clients.Wait(); failed != nil {
		err = errors.Join(err, fmt.Errorf("the clients' process: %w", failed))
	}
	return report, err
}

func printLoad(out io.Writer, scenario load.Scenario, r load.Report) {
	cli.Table(out,
		[]string{fmt.Sprintf("%d clients, %d entities", scenario.Clients, scenario.Entities), ""},
		[]string{"Keeps up", fmt.Sprint(r.KeepsUp)},
		[]string{"Clients held", fmt.Sprint(r.Held)},
		[]string{"Clients checked", fmt.Sprint(r.Checked)},
		[]string{"Checked after a rest of, s", fmt.Sprint(r.Rest)},
		[]string{"Entities in view, mean", cli.Figure(r.MeanView)},
		[]string{"Tick, median, ms", cli.Figure(r.P50)},
		[]string{"Tick, 99th percentile, ms", cli.Figure(r.P99)},
		[]string{"Update alone, median, ms", cli.Figure(r.Update)},
		[]string{"Snapshots skipped", fmt.Sprint(r.Skipped)},
		[]string{"Late inputs, %", fmt.Sprintf("%.2f", 100*r.Late)},
		[]string{"Server's peak memory, MB", cli.Figure(r.RSS)},
		[]string{"Server's allocations a tick", fmt.Sprintf("%.1f", r.Allocs)},
		[]string{"Down, bytes a client and snapshot", cli.Figure(r.Snapshot)},
		[]string{"Down, kbit/s a client", cli.Figure(r.Down)},
		[]string{"Up, kbit/s a client", cli.Figure(r.Up)},
	)
}
