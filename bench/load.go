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
		scene load.Scene
		opts  load.Options
	)
	flags := flag.NewFlagSet("load", flag.ContinueOnError)
	asJSON := flags.Bool("json", false, "print one JSON object")
	flags.IntVar(&scene.Clients, "clients", 1000, "how many players there are")
	flags.IntVar(&scene.Entities, "entities", 10_000, "how many walkers there are, the players' included")
	flags.IntVar(&scene.Sample, "sample", 8, "how many of the clients decode everything, and are checked")
	flags.Uint64Var(&scene.Seed, "seed", 1, "decides the crowd's walk")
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
		return load.Play(os.Stdin, out)
	case len(operands) > 0:
		return fmt.Errorf("unexpected argument %q; load takes only flags", operands[0])
	}
	if err := errors.Join(checkScene(scene), within("seconds", *seconds, 1, 3600), within("workers", opts.Workers, 1, 256)); err != nil {
		return err
	}
	scene.Sample, opts.Ticks = min(scene.Sample, scene.Clients), *seconds*crowd.Rate
	if *profile != "" {
		var file *os.File
		if file, err = os.Create(*profile); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		opts.Profile = file
	}
	report, err := measureLoad(scene, opts)
	if err != nil {
		return err
	}
	if *asJSON {
		return cli.JSON(out, report)
	}
	printLoad(out, scene, report)
	return nil
}

func checkScene(scene load.Scene) error {
	if err := within("clients", scene.Clients, 1, 10_000); err != nil {
		return err
	}
	return errors.Join(within("entities", scene.Entities, scene.Clients, 1_000_000), within("sample", scene.Sample, 1, 10_000))
}

func within(flag string, value, least, most int) error {
	if value < least || value > most {
		return fmt.Errorf("-%s is %d; make it %d to %d", flag, value, least, most)
	}
	return nil
}

// measureLoad serves in this process, and plays in another. That ends when its input does, however this one ends.
func measureLoad(scene load.Scene, opts load.Options) (report load.Report, err error) {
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
	progress.Describe(fmt.Sprint(scene.Clients, " clients"))
	opts.Progress = progress.Add
	report, err = load.Serve(scene, opts, to, from)
	_, _ = io.Copy(io.Discard, from) // a verdict that nobody has read would hold the process up
	if failed := clients.Wait(); failed != nil {
		err = errors.Join(err, fmt.Errorf("the clients' process: %w", failed))
	}
	return report, err
}

func printLoad(out io.Writer, scene load.Scene, r load.Report) {
	cli.Table(out,
		[]string{fmt.Sprintf("%d clients, %d entities", scene.Clients, scene.Entities), ""},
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
		[]string{"Down, kbit/s a client", cli.Figure(r.Down)},
		[]string{"Up, kbit/s a client", cli.Figure(r.Up)},
	)
}
