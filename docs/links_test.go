package docs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	fenced  = regexp.MustCompile("(?ms)^```.*?^```$")
	quoted  = regexp.MustCompile("`[^`\n]*`")
	link    = regexp.MustCompile(`\]\(([^)]+)\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.+)$`)
	// unspoken is what GitHub leaves out of a heading's anchor.
	unspoken = regexp.MustCompile(`[^\pL\pN _-]`)
	cited    = regexp.MustCompile(`\bdocs/([a-z/-]+\.md(#[a-z0-9-]+)?)`)
)

// follow reports a target that does not exist, or whose anchor does not name exactly one heading.
func follow(page, target string) error {
	file, anchor, anchored := strings.Cut(target, "#")
	if file != "" {
		page = filepath.Join(filepath.Dir(page), file)
	}
	if _, err := os.Stat(page); err != nil || !anchored {
		return err
	}
	text, err := read(page)
	if err != nil {
		return err
	}
	found := 0
	for _, m := range heading.FindAllStringSubmatch(fenced.ReplaceAllString(text, ""), -1) {
		if strings.ReplaceAll(unspoken.ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-") == anchor {
			found++
		}
	}
	if found != 1 {
		return fmt.Errorf("%s names %d headings", target, found)
	}
	return nil
}

func checkLinks(page string) error {
	text, err := read(page)
	prose := quoted.ReplaceAllString(fenced.ReplaceAllString(text, ""), "")
	for _, m := range link.FindAllStringSubmatch(prose, -1) {
		if !strings.Contains(m[1], "://") {
			err = errors.Join(err, follow(page, m[1]))
		}
	}
	return err
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range pages(t) {
		assert.NoError(t, checkLinks(page), page)
	}
}

func TestTheIndexListsEveryPage(t *testing.T) {
	const index = "README.md"
	text, err := read(index)
	require.NoError(t, err)
	for _, page := range pages(t)[1:] {
		if page != index {
			assert.Contains(t, text, "]("+filepath.ToSlash(page)+")")
		}
	}
}

func TestCodeCitesPagesThatExist(t *testing.T) {
	citations := 0
	require.NoError(t, filepath.WalkDir("..", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && file != ".." && (entry.Name()[0] == '.' || entry.Name() == "node_modules"):
			return fs.SkipDir
		case filepath.Ext(file) != ".go" && filepath.Ext(file) != ".ts":
			return nil
		}
		text, err := read(file)
		for _, m := range cited.FindAllStringSubmatch(text, -1) {
			citations++
			assert.NoError(t, follow(".", m[1]), file)
		}
		return err
	}))
	assert.NotZero(t, citations)
}

func TestABrokenLinkIsCaught(t *testing.T) {
	const other = "# Other\n\n## Doors, crates and `seats`\n\n## Twice\n\n### Twice\n\n```sh\n# comment\n```\n"
	for name, c := range map[string]struct{ page, fault string }{
		"page":           {"[a](other.md)", ""},
		"anchor":         {"[`a`](other.md#doors-crates-and-seats)", ""},
		"own anchor":     {"# Here\n[a](#here)", ""},
		"elsewhere":      {"[a](https://example.com/gone.md)", ""},
		"code":           {"`f[T](x)`\n```\ng[T](x)\n```\n", ""},
		"no page":        {"[`a`](gone.md)", "gone.md"},
		"no image":       {"![a](gone.png)", "gone.png"},
		"no anchor":      {"[a](other.md#gone)", "names 0"},
		"no own anchor":  {"[a](#other)", "names 0"},
		"anchor in code": {"[a](other.md#comment)", "names 0"},
		"two headings":   {"[a](other.md#twice)", "names 2"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := folder(t, map[string]string{"other.md": other, "page.md": c.page})
			assertFault(t, checkLinks(filepath.Join(dir, "page.md")), c.fault)
		})
	}
}
