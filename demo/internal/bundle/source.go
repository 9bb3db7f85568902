//go:build !js

package bundle

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/oyako-net/oyako/demo/internal/meter"
)

const (
	module        = "github.com/oyako-net/oyako"
	clientPackage = "./demo/internal/wasm"
)

// source is the folder of Oyako's module.
type source struct{ dir string }

// findSource looks where this program was compiled, then in the module of the working
// folder, and then downloads the version that was installed.
func findSource(ctx context.Context) (source, error) {
	if _, err := exec.LookPath("go"); err != nil {
		return source{}, errors.New("the browser's client is built on first start, which needs go on PATH; a program made by demo pack does not")
	}
	holds := func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, clientPackage))
		return filepath.IsAbs(dir) && err == nil
	}
	_, file, _, _ := runtime.Caller(0)
	if dir := filepath.Join(file, "../../../.."); holds(dir) {
		return source{dir}, nil
	}
	queries := [][]string{{"list", "-m", "-json", module}}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Sum != "" {
		queries = slices.Insert(queries, 0, []string{"mod", "download", "-json", module + "@" + info.Main.Version})
	}
	for _, query := range queries {
		var found struct{ Dir string }
		if answer, err := exec.CommandContext(ctx, "go", query...).Output(); err == nil && json.Unmarshal(answer, &found) == nil && holds(found.Dir) {
			return source{found.Dir}, nil
		}
	}
	return source{}, errors.Join(ctx.Err(), errors.New("cannot find the source of the browser's client; start the demo in a checkout of Oyako"))
}

func (s source) command(ctx context.Context, system, processor string, args ...string) *exec.Cmd {
	c := exec.CommandContext(ctx, "go", args...)
	c.Dir, c.Env = s.dir, append(os.Environ(), "GOOS="+system, "GOARCH="+processor, "CGO_ENABLED=0", "GOWORK=off")
	return c
}

// ask returns the lines that a go command prints.
func (s source) ask(ctx context.Context, system, processor string, args ...string) ([]string, error) {
	var complaints bytes.Buffer
	c := s.command(ctx, system, processor, args...)
	c.Stderr = &complaints
	answer, err := c.Output()
	if err != nil {
		return nil, failure(ctx, args[0], err, complaints.String())
	}
	return strings.FieldsFunc(string(answer), func(r rune) bool { return r == '\n' }), nil
}

// build shows its progress by the packages that go names as it compiles them.
func (s source) build(ctx context.Context, progress io.Writer, system, processor, pkg string, flags ...string) error {
	packages, err := s.ask(ctx, system, processor, "list", "-deps", pkg)
	if err != nil {
		return err
	}
	bar := meter.New(progress, "Compiling", len(packages)+1)
	defer bar.Close() //nolint:errcheck // it only erases the bar
	c := s.command(ctx, system, processor, slices.Concat([]string{"build", "-v", "-buildvcs=false", "-ldflags=-s -w"}, flags, []string{pkg})...)
	said, err := c.StderrPipe()
	if err != nil {
		return err
	}
	if err := c.Start(); err != nil {
		return failure(ctx, "build", err, "")
	}
	var complaints strings.Builder
	for lines := bufio.NewScanner(said); lines.Scan(); {
		if slices.Contains(packages, lines.Text()) {
			_ = bar.Add(1)
		} else {
			fmt.Fprintln(&complaints, lines.Text())
		}
	}
	if err := c.Wait(); err != nil {
		return failure(ctx, "build", err, complaints.String())
	}
	return nil
}

func failure(ctx context.Context, verb string, err error, complaints string) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("go %s: %w\n%s", verb, err, strings.TrimSpace(complaints))
}
