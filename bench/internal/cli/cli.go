package cli

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// Main runs a program, and exits with status 1 after printing its error.
func Main(name string, run func(args []string, out io.Writer) error) {
	if err := run(os.Args[1:], os.Stdout); err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		os.Exit(1)
	}
}

// Parse reads flags wherever they stand, and returns the other arguments. Asked
// for help, it prints usage and the flags to out, and returns [flag.ErrHelp].
func Parse(flags *flag.FlagSet, args []string, usage string, out io.Writer) (operands []string, err error) {
	flags.SetOutput(io.Discard)
	for err = flags.Parse(args); err == nil && flags.NArg() > 0; err = flags.Parse(flags.Args()[1:]) {
		operands = append(operands, flags.Arg(0))
	}
	if err == nil {
		return operands, nil
	}
	var list strings.Builder
	flags.SetOutput(&list)
	flags.PrintDefaults()
	help := usage + "\n\nFlags:\n" + strings.TrimSuffix(list.String(), "\n")
	if errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(out, help)
		return nil, err
	}
	return nil, fmt.Errorf("%w\n\n%s", err, help)
}

// JSON prints one object.
func JSON(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// Progress is a bar on standard error, shown only if that is a terminal.
type Progress struct{ bar *progressbar.ProgressBar }

// NewProgress starts a bar that is full after the given number of ticks.
func NewProgress(ticks int) Progress {
	return Progress{progressbar.NewOptions(ticks, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionClearOnFinish(),
		progressbar.OptionSetPredictTime(false), progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))))}
}

// Describe says what is being measured.
func (p Progress) Describe(what string) { p.bar.Describe(what) }

// Add advances the bar. It ignores errors: a bar that cannot be drawn is no reason to stop measuring.
func (p Progress) Add(ticks int) { _ = p.bar.Add(ticks) }

// Close removes the bar.
func (p Progress) Close() { _ = p.bar.Finish() }
