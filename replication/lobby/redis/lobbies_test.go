//go:build unix

package redis

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/replication/lobby"
	"github.com/oyako-net/oyako/replication/lobby/metrics"
	"github.com/oyako-net/oyako/replication/lobby/service"
)

// localNode is a node in the test's own process, with one room.
type localNode struct {
	*lobby.Lobby
	code string // of its room
	mux  *http.ServeMux
	log  syncBuffer
}

type syncBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func openURL(t *testing.T, url string) *Directory {
	d, err := Open(url)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, d.Close()) })
	return d
}

// ownRoomsFirst hides the other nodes until this one has opened its room, which might otherwise go to one of them.
type ownRoomsFirst struct {
	lobby.Directory
	opened bool
}

func (d *ownRoomsFirst) Reports(ctx context.Context) (map[string][]byte, error) {
	if !d.opened {
		return nil, nil
	}
	return d.Directory.Reports(ctx)
}

// startLocalNode also checks, when the test ends, that no password has reached the node's log.
func startLocalNode(t *testing.T, d *Directory) *localNode {
	n, directory := &localNode{mux: http.NewServeMux()}, &ownRoomsFirst{Directory: d}
	var err error
	n.Lobby, err = lobby.New(&lobby.Options{Directory: directory, Log: slog.New(slog.NewTextHandler(&n.log, nil))},
		lobby.Game{Rules: game, Seats: 4000, Host: func(r *lobby.Room) { r.Server().Spawn(nil, count) }})
	require.NoError(t, err)
	t.Cleanup(func() {
		n.Close()
		assert.NotContains(t, n.log.String(), password)
		if t.Failed() {
			t.Log(n.log.String())
		}
	})
	require.NoError(t, service.Mount(n.mux, n.Lobby, nil))
	n.mux.Handle("GET /metrics", metrics.Handler(n.Lobby))
	room, err := n.Create(t.Context(), lobby.RoomRequest{Game: "count"})
	require.NoError(t, err)
	n.code, directory.opened = room.Code, true
	return n
}

func (n *localNode) get(path string) (status int, body string) {
	w := httptest.NewRecorder()
	n.mux.ServeHTTP(w, httptest.NewRequest(http.MethodGet, path, nil))
	return w.Code, w.Body.String()
}

// healthy reports whether /readyz and the metrics all say that the node is well.
func (n *localNode) healthy() bool {
	status, _ := n.get("/readyz")
	_, gauges := n.get("/metrics")
	return status == http.StatusOK && strings.Contains(gauges, "\noyako_ready 1\n") && strings.Contains(gauges, "\noyako_directory_up 1\n")
}

// joinAcross has each node join the other's room.
func joinAcross(t *testing.T, a, b *localNode) error {
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	_, there := a.Join(ctx, b.code, lobby.Guest{})
	_, back := b.Join(ctx, a.code, lobby.Guest{})
	return errors.Join(there, back)
}

func awaitJoins(t *testing.T, a, b *localNode) {
	t.Helper()
	until(t, nil, "both nodes are healthy, and join each other's rooms", func() bool {
		return joinAcross(t, a, b) == nil && a.healthy() && b.healthy()
	})
}

// together runs a subtest for each name, all at once. They mostly wait, so they need not queue for a core as parallel tests do.
func together(t *testing.T, names []string, test func(t *testing.T, name string)) {
	var running sync.WaitGroup
	for _, name := range names {
		running.Go(func() { t.Run(name, func(t *testing.T) { test(t, name) }) })
	}
	running.Wait()
}
