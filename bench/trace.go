package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/oyako-net/oyako/bench/internal/cli"
	"github.com/oyako-net/oyako/bench/internal/recording"
	"github.com/oyako-net/oyako/bench/internal/trace"
)

const traceUsage = `Usage: go run ./bench trace [flags] FILE

FILE is CSV, gzipped or not, or - for standard input. Its header is tick,id and the
fields' names; each row is one entity at one tick, in whole numbers. A field called
name:angleN wraps at 2^N, and name:enum is a label.`

func runTrace(args []string, out io.Writer) error {
	flags := flag.NewFlagSet("trace", flag.ContinueOnError)
	asJSON := flags.Bool("json", false, "print one JSON object")
	age := flags.Int("age", 3, "how many ticks old the newest acknowledged snapshot is")
	hz := flags.Int("hz", 30, "the recording's ticks in a second")
	files, err := cli.Parse(flags, args, traceUsage, out)
	switch {
	case err != nil:
		return err
	case len(files) != 1:
		return fmt.Errorf("trace takes one file, and was given %d\n\n%s", len(files), traceUsage)
	case *age < 1 || *age > 60:
		return fmt.Errorf("-age is %d; make it 1 to 60", *age)
	case *hz < 1 || *hz > 240:
		return fmt.Errorf("-hz is %d; make it 1 to 240", *hz)
	case *age > 5**hz:
		return fmt.Errorf("-age %d at -hz %d is a round trip of more than 5 s; lower the age", *age, *hz)
	}
	rec, err := readRecording(files[0])
	if err != nil {
		return err
	}
	progress := cli.NewProgress(len(rec.Frames))
	result, err := trace.Replay(rec, *age, *hz, progress.Add)
	if progress.Close(); err != nil {
		return err
	}
	if *asJSON {
		err = cli.JSON(out, result)
	} else {
		printTrace(out, result)
	}
	if !result.Exact {
		return errors.Join(err, fmt.Errorf("the replay was not exact: %s", result.Mismatch))
	}
	return err
}

func readRecording(name string) (*recording.Recording, error) {
	file := os.Stdin
	if name != "-" {
		var err error
		if file, err = os.Open(name); err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
	}
	rec, err := recording.Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return rec, nil
}

func printTrace(out io.Writer, r *trace.Result) {
	f := cli.Figure
	cli.Table(out,
		[]string{"Ticks", "Fields", "Entities, mean", "Spawns", "Age", "Bytes a tick", "Header bytes", "Exact"},
		[]string{fmt.Sprint(r.Ticks), fmt.Sprint(r.Fields), f(r.Entities), fmt.Sprint(r.Spawns), fmt.Sprint(r.Age), f(r.Bytes), f(r.HeaderBytes), fmt.Sprint(r.Exact)},
	)
	if r.Stride > 1 {
		fmt.Fprintf(out, "\nThe file's ticks go up in steps of %d. Each step was played as one tick.\n", r.Stride)
	}
	if r.EmptyTicks > 0 {
		fmt.Fprintf(out, "\n%d of the ticks have no rows, so every entity despawns there. If that is not meant, number the ticks 0, 1, 2...\n", r.EmptyTicks)
	}
}
