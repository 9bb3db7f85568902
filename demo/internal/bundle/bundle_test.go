//go:build !js

package bundle

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheClientIsBuiltOnlyWhenTheCacheWillNotDo(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs the compiler")
	}
	cache, src := t.TempDir(), source{t.TempDir()}
	userCacheDir = func() (string, error) { return cache, nil }
	t.Cleanup(func() { userCacheDir = os.UserCacheDir })
	write := func(name, text string) {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(src.dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(src.dir, name), []byte(text), 0o600))
	}
	builds := func() bool {
		var progress strings.Builder
		archive, err := src.archive(t.Context(), &progress)
		require.NoError(t, err)
		files, err := unzip(archive)
		require.NoError(t, err)
		names, _ := fs.Glob(files, "*")
		assert.Equal(t, []string{"client.wasm", "wasm_exec.js"}, names)
		return strings.Contains(progress.String(), "Building")
	}
	write("go.mod", "module small")
	write(clientPackage+"/main.go", `package main; import "small/rules"; func main() { println(rules.Speed) }`)
	write("rules/rules.go", "package rules; const Speed = 1")
	assert.True(t, builds())
	assert.False(t, builds())

	cached, _ := filepath.Glob(filepath.Join(cache, "oyako", "*"))
	require.NoError(t, os.Truncate(cached[0], 1000))
	assert.True(t, builds(), "after the cache was damaged")

	write("rules/rules.go", "package rules; const Speed = fast")
	_, err := src.archive(t.Context(), &strings.Builder{})
	assert.ErrorContains(t, err, "undefined: fast")
}

func TestWithoutGoTheErrorNamesTheWayOut(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := Load(t.Context(), &strings.Builder{})
	assert.ErrorContains(t, err, "needs go on PATH")
}
