package lobby_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/replication/lobby"
)

// failingDirectory fails to publish with an error that the test sets. It also takes the node's log.
type failingDirectory struct {
	lobby.Directory
	mu  sync.Mutex
	err error
	log strings.Builder
}

func (d *failingDirectory) Publish(context.Context, string, []byte, time.Duration) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.err
}

func (d *failingDirectory) Write(line []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.log.Write(line)
}

// failFor fails with err, which may be nil, for several reports. It returns what the node has logged meanwhile.
func (d *failingDirectory) failFor(t *fixture, err error) (logged string) {
	d.mu.Lock()
	d.err = err
	d.log.Reset()
	d.mu.Unlock()
	t.run(3 * time.Second)
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.log.String()
}

func TestOnlyADenialMakesANodeUnreadyAndEachChangeIsLoggedOnce(t *testing.T) {
	withFixture(t, func(t *fixture) {
		d := &failingDirectory{Directory: lobby.NewMemoryDirectory()}
		l, err := lobby.New(&lobby.Options{Directory: d, Log: slog.New(slog.NewTextHandler(d, nil))}, walkGame(2))
		require.NoError(t, err)
		defer l.Close()
		room := t.create(l)
		for _, step := range []struct {
			err   error
			ready bool
			log   string
		}{
			{errors.New("no route"), true, "out of reach"},
			{fmt.Errorf("%w: grant one", lobby.ErrDirectoryDenied), false, "grant one"},
			{fmt.Errorf("%w: grant another", lobby.ErrDirectoryDenied), false, "grant another"},
			{errors.New("no route"), true, "out of reach"},
			{nil, true, "is back"},
		} {
			logged := d.failFor(t, step.err)
			assert.Contains(t, logged, step.log)
			assert.Equal(t, 1, strings.Count(logged, "\n"), logged)
			assert.Equal(t, step.ready, l.Ready(), step.log)
			assert.Equal(t, step.ready, l.Stats().Denied == nil, step.log)
			assert.Equal(t, step.err != nil, l.Stats().CutOff, step.log)
		}
		assert.Equal(t, []lobby.Listing{room}, t.list(l), "an empty room lingers, unlike on a node that drains")
	})
}
