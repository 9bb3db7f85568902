package main

import (
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/oyako-net/oyako/bench/internal/cli"
	"github.com/oyako-net/oyako/bench/internal/timing"
)

const usage = "Usage: go run -C bench/peers . [flags]"

func main() { cli.Main("peers", run) }

func run(args []string, out io.Writer) error {
	flags := flag.NewFlagSet("peers", flag.ContinueOnError)
	asJSON := flags.Bool("json", false, "print one JSON object")
	seed := flags.Uint64("seed", 1, "decides the crowd's walk, the views and the losses")
	ticks := flags.Int("ticks", timing.Ticks, "how many ticks to measure")
	chart := flags.String("chart", "", "also draw an SVG chart in this `file`, such as ../../docs/reference/performance.svg")
	operands, err := cli.Parse(flags, args, usage, out)
	switch {
	case err != nil:
		return err
	case len(operands) > 0:
		return fmt.Errorf("unexpected argument %q\n\n%s", operands[0], usage)
	case *ticks < 1:
		return fmt.Errorf("-ticks is %d; make it at least 1", *ticks)
	}
	r := &report{Seed: *seed, Ticks: *ticks}
	if err := r.measure(); err != nil {
		return err
	}
	if *asJSON {
		err = cli.JSON(out, r)
	} else {
		r.print(out)
	}
	if *chart == "" || err != nil {
		return err
	}
	return os.WriteFile(*chart, r.chart(), 0o644)
}
