// Package docs holds the manual to the code that it shows.
package docs

import (
	"errors"
	"fmt"
	"go/build"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const readme = "../README.md"

// A page marks every Go block as taken from a compiled file with a comment on the line before it:
//
//	<!-- from: tutorial/race/game.go -->
//	```go
//
// The path starts at the page. The block is whole lines of the file, indented alike
// or not at all, and a line "// ..." stands for any that are left out.
var (
	mark   = regexp.MustCompile(`<!--\s*from:`)
	marked = regexp.MustCompile("(?ms)^<!-- from: (\\S+) -->\n```go\n(.*?)^```$")
	opener = regexp.MustCompile("(?mi)^[ \t>]*(```|~~~)+ *go(lang)?\\b")
	gap    = regexp.MustCompile(`(?m)^\s*// \.\.\.\n`)
	// padding is gofmt's alignment, which depends on lines that the block may leave out.
	padding = regexp.MustCompile(`  +`)
)

var errUnmarked = errors.New("a go block has no `<!-- from: FILE -->` on the line before it")

type snippet struct{ file, code string }

func snippets(page string) ([]snippet, error) {
	text, err := read(page)
	var found []snippet
	for _, m := range marked.FindAllStringSubmatch(text, -1) {
		found = append(found, snippet{filepath.Join(filepath.Dir(page), m[1]), m[2]})
	}
	if len(found) != len(mark.FindAllString(text, -1)) {
		err = errors.New("a mark is not `<!-- from: FILE -->` on the line before a go block")
	} else if len(found) != len(opener.FindAllString(text, -1)) {
		err = errUnmarked
	}
	return found, err
}

func read(file string) (string, error) {
	text, err := os.ReadFile(file)
	return strings.ReplaceAll(string(text), "\r\n", "\n"), err
}

func (s snippet) check() error {
	source, err := read(s.file)
	if err != nil {
		return err
	}
	if !compiled(s.file) {
		return fmt.Errorf("%s is not compiled", s.file)
	}
	rest := strings.Split(source, "\n")
	for _, piece := range gap.Split(s.code, -1) {
		lines := unindented(strings.Split(strings.Trim(piece, "\n"), "\n"))
		for len(rest) >= len(lines) && !slices.Equal(unindented(rest[:len(lines)]), lines) {
			rest = rest[1:]
		}
		if len(rest) < len(lines) {
			return fmt.Errorf("%s does not have these lines, or not in this order:\n%s", s.file, piece)
		}
		rest = rest[len(lines):]
	}
	return nil
}

func unindented(lines []string) []string {
	lines = slices.Clone(lines)
	for i := range lines {
		lines[i] = padding.ReplaceAllString(lines[i], " ")
	}
	atMargin := func(line string) bool { return line != "" && line[0] != '\t' }
	for strings.Join(lines, "") != "" && !slices.ContainsFunc(lines, atMargin) {
		for i := range lines {
			lines[i] = strings.TrimPrefix(lines[i], "\t")
		}
	}
	return lines
}

// compiled reports whether ./... takes in a file, here or for the browser.
func compiled(file string) bool {
	browser := build.Default
	browser.GOOS, browser.GOARCH = "js", "wasm"
	native, _ := build.Default.MatchFile(filepath.Split(file))
	wasm, _ := browser.MatchFile(filepath.Split(file))
	return (native || wasm) && filepath.Ext(file) == ".go" && !slices.Contains(strings.Split(filepath.ToSlash(file), "/"), "testdata")
}

func checkPage(page string) error {
	found, err := snippets(page)
	for _, s := range found {
		err = errors.Join(err, s.check())
	}
	return err
}

// pages returns the README, and then the manual.
func pages(t *testing.T) []string {
	all := []string{readme}
	for _, pattern := range []string{"*.md", "reference/*.md", "internals/*.md"} {
		part, err := filepath.Glob(pattern)
		require.NoError(t, err)
		require.NotEmpty(t, part)
		all = append(all, part...)
	}
	return all
}

func folder(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for file, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600))
	}
	return dir
}

func assertFault(t *testing.T, err error, fault string) {
	t.Helper()
	if fault == "" {
		assert.NoError(t, err)
	} else {
		assert.ErrorContains(t, err, fault)
	}
}

func TestSnippetsAreCompiledCode(t *testing.T) {
	for _, page := range pages(t) {
		assert.NoError(t, checkPage(page), page)
	}
}

func TestAStaleSnippetIsCaught(t *testing.T) {
	const source = "package p\n\nfunc f() {\n\ta := 1\n\tif a > 0 {\n\t\ta++\n\t}\n\tprintln(a)\n}\n"
	block := func(file, code string) string { return "<!-- from: " + file + " -->\n```go\n" + code + "```\n" }
	for name, c := range map[string]struct{ page, fault string }{
		"whole":          {block("p.go", source), ""},
		"unindented":     {block("p.go", "if a > 0 {\n\ta++\n}\n"), ""},
		"with a gap":     {block("p.go", "func f() {\n\t// ...\n\tprintln(a)\n"), ""},
		"realigned":      {block("p.go", "a   := 1\n"), ""},
		"unmarked":       {"```go\nanything\n```\n", "has no"},
		"in a list":      {"- Item\n  ```go\n  anything\n  ```\n", "has no"},
		"not Go":         {"```sh\ngo test\n```\n", ""},
		"changed":        {block("p.go", "a := 2\n"), "does not have"},
		"part of a line": {block("p.go", "a :=\n"), "does not have"},
		"silent gap":     {block("p.go", "a := 1\nprintln(a)\n"), "does not have"},
		"out of order":   {block("p.go", "println(a)\n// ...\na := 1\n"), "does not have"},
		"no file":        {block("q.go", source), "q.go"},
		"ignored file":   {block("_p.go", source), "not compiled"},
		"stray mark":     {"<!-- from: p.go -->\n\n```go\na := 2\n```\n", "a mark is not"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := folder(t, map[string]string{"p.go": source, "_p.go": source, "page.md": c.page})
			assertFault(t, checkPage(filepath.Join(dir, "page.md")), c.fault)
		})
	}
}

// wholeFile marks a block in another language as all of a file that some test runs.
var wholeFile = regexp.MustCompile("(?ms)^<!-- file: (\\S+) -->\n```\\w+\n(.*?)^```$")

func TestFilesAreShownAsTheyAre(t *testing.T) {
	shown := 0
	for _, page := range pages(t) {
		text, err := read(page)
		require.NoError(t, err)
		for _, m := range wholeFile.FindAllStringSubmatch(text, -1) {
			source, err := read(filepath.Join(filepath.Dir(page), m[1]))
			require.NoError(t, err)
			assert.Equal(t, source, m[2], page)
			shown++
		}
	}
	assert.Positive(t, shown)
}
