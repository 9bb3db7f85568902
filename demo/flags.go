//go:build !js

package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"syscall"
	"time"

	"github.com/oyako-net/oyako/demo/internal/games"
	"github.com/oyako-net/oyako/demo/internal/kit"
)

const (
	udpAddress  = "127.0.0.1:7777"
	maxDuration = 24 * time.Hour // of any duration in a flag
)

// gameFlag is a flag that names a game.
type gameFlag struct{ *kit.Game }

func newGameFlag(flags *flag.FlagSet, help string) *gameFlag {
	g := &gameFlag{games.Arena}
	flags.Var(g, "game", fmt.Sprintf("`name` of %s: %s", help, games.Names()))
	return g
}

func (g *gameFlag) String() string {
	if g.Game == nil {
		return ""
	}
	return g.Name
}

func (g *gameFlag) Set(name string) (err error) {
	g.Game, err = games.Find(name)
	return err
}

// checkPlayers checks a flag that is a number of players. If it was left out, its default is lowered to the game's maximum.
func (g *gameFlag) checkPlayers(flags *flag.FlagSet, name string, n *int) error {
	given := false
	flags.Visit(func(f *flag.Flag) { given = given || f.Name == name })
	if !given {
		*n = min(*n, g.MaxPlayers)
	}
	return checkRange(name, *n, 1, g.MaxPlayers)
}

// durationVar is flag.DurationVar with an error that says what is wanted.
func durationVar(flags *flag.FlagSet, d *time.Duration, name string, defaultValue time.Duration, help string) {
	*d = defaultValue
	flags.Func(name, fmt.Sprintf("%s, as a `duration` (default %v)", help, defaultValue), func(text string) (err error) {
		*d, err = time.ParseDuration(text)
		if err != nil {
			return errors.New("write a number with its unit, such as 100ms")
		}
		return nil
	})
}

func checkRange[T int | float64 | time.Duration](name string, value, least, most T) error {
	if value >= least && value <= most {
		return nil
	}
	return fmt.Errorf("-%s is %v; it must be from %v to %v", name, value, least, most)
}

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

// listenError explains why the address from a flag could not be opened.
func listenError(name, address string, err error) error {
	const windowsInUse = syscall.Errno(10048)
	if errors.Is(err, syscall.EADDRINUSE) || errors.Is(err, windowsInUse) {
		return fmt.Errorf("%s is in use, perhaps by another demo; choose another port with -%s, or port 0 for any free one", address, name)
	}
	return fmt.Errorf("cannot listen on -%s %q: %w", name, address, err)
}

// newLogger returns a logger without time or level, whose lines look like: msg=joined game=arena name=Guest.
func newLogger(out io.Writer) *slog.Logger {
	return slog.New(slog.NewTextHandler(out, &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.TimeKey || a.Key == slog.LevelKey {
			return slog.Attr{}
		}
		return a
	}}))
}
