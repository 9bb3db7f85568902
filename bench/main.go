package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/oyako-net/oyako/bench/internal/cli"
	"github.com/oyako-net/oyako/bench/internal/feel"
)

// command is one subcommand.
type command struct {
	name, summary string
	run           func(args []string, out io.Writer) error
}

// commands lists the subcommands, the default first.
func commands() []command {
	return []command{
		{"crowd", "bytes, time and allocations for 1,000 walkers, and for the other workloads (the default)", runCrowd},
		{"trace", "bytes for a recording of movement in a CSV file", runTrace},
		{"feel", "what a player notices of a bad network", feel.Run},
		{"load", "a server's tick, memory and traffic with 1,000 clients on real sockets", runLoad},
		{"soak", "24 hours of virtual time under shifting faults, with every client checked", runSoak},
	}
}

func main() { cli.Main("bench", run) }

func run(args []string, out io.Writer) error {
	if len(args) == 0 || strings.HasPrefix(args[0], "-") {
		return commands()[0].run(args, out)
	}
	for _, c := range commands() {
		if c.name == args[0] {
			return c.run(args[1:], out)
		}
	}
	if args[0] == "help" {
		_, err := fmt.Fprintln(out, usage())
		return err
	}
	return fmt.Errorf("there is no command %q\n\n%s", args[0], usage())
}

func usage() string {
	text := "Usage: go run ./bench [command] [flags]\n\nCommands, each with -h for its flags:"
	for _, c := range commands() {
		text += fmt.Sprintf("\n  %-6s %s", c.name, c.summary)
	}
	return text
}
