//go:build !js

package room

import (
	"log/slog"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/demo/internal/site/recordings"
)

func TestARecordingLastsWhilePeoplePlay(t *testing.T) {
	folder := t.TempDir()
	files := func() []string {
		paths, err := filepath.Glob(filepath.Join(folder, "*.oyako"))
		require.NoError(t, err)
		return paths
	}
	inRoom(t, kit.Games["pong"], WithRecording(folder, new(sync.WaitGroup), slog.New(slog.DiscardHandler)), func(f *fixture) {
		f.play(2 * time.Second)
		require.Empty(f, files())

		started := time.Now()
		f.join("Ann")
		_, err := recordings.Summarize(files()[0])
		require.Error(f, err, "it has no frames yet")
		f.join("Bob")
		f.tell("leave", "Ann")
		f.play(time.Second)
		f.tell("leave", "Bob")
		f.play(20 * time.Second)
		f.join("Cy")
		f.tell("leave", "Cy")
		f.play(time.Second)

		require.Len(f, files(), 2)
		first, err := recordings.Summarize(files()[0])
		require.NoError(f, err)
		assert.Equal(f, "pong", first.Game)
		assert.Equal(f, []string{"Ann", "Bob"}, first.Players)
		assert.WithinDuration(f, started, first.Started, time.Second)
		assert.InDelta(f, 3, first.Seconds, 0.3)
		second, err := recordings.Summarize(files()[1])
		require.NoError(f, err)
		assert.Equal(f, []string{"Cy"}, second.Players)
	})
}
