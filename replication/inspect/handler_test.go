//go:build !js

package inspect

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// get asks for a page from another goroutine, while the match goes on.
func (g *testGame) get(h http.Handler, path string) *httptest.ResponseRecorder {
	w, done := httptest.NewRecorder(), make(chan struct{})
	go func() {
		defer close(done)
		h.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/debug/oyako/"+path, nil))
	}()
	for {
		select {
		case <-done:
			return w
		default:
			g.Run(time.Millisecond)
			runtime.Gosched()
		}
	}
}

func getJSON[T any](t *testing.T, g *testGame, h http.Handler, path string) (result T) {
	t.Helper()
	w := g.get(h, path)
	require.Equal(t, http.StatusOK, w.Code, w.Body.String())
	require.NoError(t, json.Unmarshal(w.Body.Bytes(), &result))
	return result
}

func TestTheHandlerBrowsesEntities(t *testing.T) {
	g, h := newTestGame(), new(Handler)
	h.Add("test game", g.startMatch(t, slow))
	a := g.joinPlayer("Ann", nil)
	h.Add("her client", a.Inspector)
	for range 120 {
		g.Server.Spawn(nil, g.gait)
	}
	g.life.SetValue(a.serverEntry, Life{Points: 7, Motto: "hi", Foe: a.serverEntry.Entity()})
	g.Run(time.Second)

	for query, want := range map[string][3]int{
		"gait": {121, 0, 50}, "gait&from=100": {121, 100, 21}, "gait&from=9999": {121, 100, 21}, "gait&from=-4": {121, 0, 50},
		"gait&from=x": {121, 0, 50}, "ann+LIFE": {1, 0, 1}, "nothing": {0, 0, 0},
	} {
		l := getJSON[listing[entityJSON]](t, g, h, "entities?room=1&find="+query)
		assert.Equal(t, want, [3]int{l.Total, l.From, len(l.Items)}, query)
	}
	for _, room := range []string{"1", "2"} {
		e := getJSON[listing[entityJSON]](t, g, h, "entities?find=1048576&open=1048576&room="+room).Items[0]
		assert.EqualValues(t, a.ID(), e.Owner)
		assert.Contains(t, e.Components, componentJSON{"Life", "server", [][2]string{{"Life.Points", "7"}, {"Life.Motto", `"hi"`}, {"Life.Foe", "entity 1048576"}}})
	}
}

func TestTheHandlerGraphsPeers(t *testing.T) {
	g, h := newTestGame(), new(Handler)
	h.Add("test game", g.startMatch(t, slow))
	g.joinPlayer("Ann", nil).Leave()
	b := g.joinPlayer("Bob", nil)
	before := b.Stats().Sent.Bytes
	g.Run(4 * time.Second)
	rate := float64(b.Stats().Sent.Bytes-before) / 4

	peers := getJSON[listing[peerJSON]](t, g, h, "peers?room=1").Items
	require.Len(t, peers, 2)
	assert.Equal(t, []string{"Bob", "connected", "Ann", "left"}, []string{peers[0].Name, peers[0].State, peers[1].Name, peers[1].State})
	assert.InDelta(t, 110, peers[0].Samples[6].RTT, 25)
	assert.InEpsilon(t, rate, peers[0].Samples[6].Received, 0.15)
}

func TestTheHandlerSaysWhatIsWrong(t *testing.T) {
	g, h := newTestGame(), new(Handler)
	h.Add("test game", g.startMatch(t, slow))
	for path, code := range map[string]int{"": 200, "main.js": 200, "report?room=1": 200, "report?room=2": 404, "report": 404, "types.d.ts": 404, "..": 404} {
		assert.Equal(t, code, g.get(h, path).Code, path)
	}
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/report?room=1", nil))
	assert.Equal(t, http.StatusMethodNotAllowed, w.Code)

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	w = httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequestWithContext(cancelled, http.MethodGet, "/report?room=1", nil))
	assert.Equal(t, "the game is not calling Update\n", w.Body.String())

	var waiting sync.WaitGroup
	in := h.list()[0].inspector
	for range 20 {
		waiting.Go(func() {
			_, err := in.runInUpdate(t.Context(), func() any { return nil })
			assert.ErrorIs(t, err, errStopped)
		})
	}
	require.NoError(t, g.Server.Close("over"))
	waiting.Wait()
	assert.Empty(t, getJSON[[]room](t, g, h, "rooms"))
}
