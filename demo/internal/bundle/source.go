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

	"github.com/oyako-net/oyako/demo/internal/terminal"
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
	hasClient := func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, clientPackage))
		return filepath.IsAbs(dir) && err == nil
	}
	_, file, _, _ := runtime.Caller(0)
	if dir := filepath.Join(file, "../../../.."); hasClient(dir) {
		return source{dir}, nil
	}
	queries := [][]string{{"list", "-m", "-json", module}}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Sum != "" {
		queries = slices.Insert(queries, 0, []string{"mod", "download", "-json", module + "@" + info.Main.Version})
	}
	for _, query := range queries {
		var found struct{ Dir string }
		if answer, err := exec.CommandContext(ctx, "go", query...).Output(); err == nil && json.Unmarshal(answer, &found) == nil && hasClient(found.Dir) {
			return source{found.Dir}, nil
		}
	}
	return source{}, errors.Join(ctx.Err(), errors.New("cannot find the source of the browser's client; start the demo in a checkout of Oyako"))
}

func (s source) goCommand(ctx context.Context, goos, goarch string, args ...string) *exec.Cmd {
	c := exec.CommandContext(ctx, "go", args...)
	c.Dir = s.dir
	c.Env = append(os.Environ(), "GOOS="+goos, "GOARCH="+goarch, "CGO_ENABLED=0", "GOWORK=off")
	return c
}

// goOutput returns the lines that a go command prints.
func (s source) goOutput(ctx context.Context, goos, goarch string, args ...string) ([]string, error) {
	var stderr bytes.Buffer
	c := s.goCommand(ctx, goos, goarch, args...)
	c.Stderr = &stderr
	answer, err := c.Output()
	if err != nil {
		return nil, goError(ctx, args[0], err, stderr.String())
	}
	return strings.FieldsFunc(string(answer), func(r rune) bool { return r == '\n' }), nil
}

// build runs go build. Its progress bar counts the packages that go lists as it compiles them.
func (s source) build(ctx context.Context, progress io.Writer, goos, goarch, pkg string, flags ...string) error {
	packages, err := s.goOutput(ctx, goos, goarch, "list", "-deps", pkg)
	if err != nil {
		return err
	}
	bar := terminal.ProgressBar(progress, "Compiling", len(packages)+1)
	defer bar.Close() //nolint:errcheck // it only erases the bar
	c := s.goCommand(ctx, goos, goarch, slices.Concat([]string{"build", "-v", "-buildvcs=false", "-ldflags=-s -w"}, flags, []string{pkg})...)
	output, err := c.StderrPipe()
	if err != nil {
		return err
	}
	if err := c.Start(); err != nil {
		return goError(ctx, "build", err, "")
	}
	var stderr strings.Builder
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if slices.Contains(packages, lines.Text()) {
			_ = bar.Add(1)
		} else {
			fmt.Fprintln(&stderr, lines.Text())
		}
	}
	if err := c.Wait(); err != nil {
		return goError(ctx, "build", err, stderr.String())
	}
	return nil
}

func goError(ctx context.Context, verb string, err error, stderr string) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("go %s: %w\n%s", verb, err, strings.TrimSpace(stderr))
}
