package main

import (
	"bufio"
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/oyako-net/oyako/bench/internal/cli"
	"github.com/oyako-net/oyako/bench/internal/csvtrace"
	"github.com/oyako-net/oyako/bench/internal/trace"
	"github.com/oyako-net/oyako/replication/record"
)

const traceUsage = `Usage: go run ./bench trace [flags] FILE

FILE is a game's recording, from package replication/record, or CSV, gzipped or not,
or - for standard input. A CSV's header is tick,id and the fields' names; each row is one
entity at one tick, in whole numbers. A field called name:angleN wraps at 2^N, and name:enum is a label.`

const (
	recordingMagic    = "\x89OYAKO" // starts a file of package replication/record
	maxRecordingBytes = 1 << 30     // bytes
)

func runTrace(args []string, out io.Writer) error {
	flags := flag.NewFlagSet("trace", flag.ContinueOnError)
	asJSON := flags.Bool("json", false, "print one JSON object")
	age := flags.Int("age", 3, "how many ticks old the newest acknowledged snapshot is")
	hz := flags.Int("hz", 30, "a CSV's ticks in a second; a game's recording has its own")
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
	result, err := traceFile(files[0], *age, *hz)
	if err != nil {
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

// traceFile measures a recording or a CSV trace. The name "-" is standard input.
func traceFile(name string, age, hz int) (result *trace.Result, err error) {
	file := os.Stdin
	if name != "-" {
		file, err = os.Open(name)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
	}
	in := bufio.NewReader(file)
	if start, _ := in.Peek(len(recordingMagic)); string(start) == recordingMagic {
		result, err = traceRecording(in, age)
	} else {
		result, err = traceCSV(in, age, hz)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return result, nil
}

func traceCSV(in io.Reader, age, hz int) (*trace.Result, error) {
	rec, err := csvtrace.Read(in)
	if err != nil {
		return nil, err
	}
	progress := cli.NewProgress(len(rec.Snapshots))
	defer progress.Close()
	return trace.PlayCSV(rec, age, hz, progress.Add)
}

func traceRecording(in io.Reader, age int) (*trace.Result, error) {
	data, err := io.ReadAll(io.LimitReader(in, maxRecordingBytes+1))
	if len(data) > maxRecordingBytes {
		err = errors.New("the recording is larger than 1 GiB; give the start of it, as with head -c")
	}
	if err != nil {
		return nil, err
	}
	rec, err := record.Open(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	if age > 5*rec.SendRate {
		return nil, fmt.Errorf("-age %d at %d snapshots a second is a round trip of more than 5 s; lower the age", age, rec.SendRate)
	}
	game, err := trace.NewGame(rec)
	if err != nil {
		return nil, err
	}
	progress := cli.NewProgress(game.Frames)
	defer progress.Close()
	return game.Play(age, progress.Add)
}

func printTrace(out io.Writer, r *trace.Result) {
	f := cli.Figure
	cli.Table(out,
		[]string{"Ticks", "Fields", "Entities, mean", "Spawns", "Age", "Bytes a tick", "Header bytes", "Exact"},
		[]string{fmt.Sprint(r.Ticks), fmt.Sprint(r.Fields), f(r.Entities), fmt.Sprint(r.Spawns), fmt.Sprint(r.Age), f(r.Bytes), f(r.HeaderBytes), fmt.Sprint(r.Exact)},
	)
	if len(r.LeftOut) > 0 {
		fmt.Fprintf(out, "\nClients simulate these components themselves, so their values are left out: %q.\n", r.LeftOut)
	}
	if r.CutShort {
		fmt.Fprint(out, "\nThe recording is cut short. It was played to its last whole block.\n")
	}
	if r.Stride > 1 {
		fmt.Fprintf(out, "\nThe file's ticks go up in steps of %d. Each step was played as one tick.\n", r.Stride)
	}
	if r.EmptyTicks > 0 {
		fmt.Fprintf(out, "\n%d of the ticks have no rows, so every entity despawns there. If that is not meant, number the ticks 0, 1, 2...\n", r.EmptyTicks)
	}
}
