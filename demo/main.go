//go:build !js

package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
)

const usage = `Usage:
  demo [flags]        run the lobby, and play in the browser
  demo serve [flags]  run one game's server on UDP
  demo bots [flags]   join such a server, or the lobby, with bots
  demo host [flags]   host or join a co-op that outlasts its host
  demo sim [flags]    play bots on a simulated network, and measure it
  demo pack [flags]   build a program that holds the browser's client
`

// A command declares its flags, and returns what to do once they are parsed.
type command func(*flag.FlagSet) func(ctx context.Context, out, progress io.Writer) error

var commands = map[string]command{
	"": playCommand, "serve": serveCommand, "bots": botsCommand, "host": hostCommand, "sim": simCommand, "pack": packCommand,
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C is not caught
	if err := run(ctx, os.Args[1:], os.Stdout, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out, progress io.Writer) error {
	name := ""
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		name, args = args[0], args[1:]
	}
	declare, ok := commands[name]
	if !ok {
		return fmt.Errorf("there is no command %q\n\n%s", name, usage)
	}
	flags := flag.NewFlagSet(strings.TrimSpace("demo "+name), flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	do := declare(flags)
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		fmt.Fprintf(out, "%s\nFlags of %s:\n", usage, flags.Name())
		flags.SetOutput(out)
		flags.PrintDefaults()
		return nil
	case err != nil:
		return fmt.Errorf("%w; see %s -h", err, flags.Name())
	case flags.NArg() > 0:
		return fmt.Errorf("%q is not a flag; see %s -h", flags.Arg(0), flags.Name())
	}
	err := do(ctx, out, progress)
	if ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx))) {
		return nil
	}
	return err
}
