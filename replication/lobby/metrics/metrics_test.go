package metrics

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/lobby"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/replication/transport"
)

func TestTheNamesAndLabelsArePinned(t *testing.T) {
	l, err := lobby.New(nil, lobby.Game{Rules: ecs.NewGame("idle")})
	require.NoError(t, err)
	defer l.Close()
	registry := prometheus.NewPedanticRegistry()
	require.NoError(t, registry.Register(Collector(l)))
	families, err := registry.Gather()
	require.NoError(t, err)
	var got []string
	for _, f := range families {
		line := f.GetName() + " " + f.GetType().String()
		for _, label := range f.Metric[0].Label {
			line += " " + label.GetName()
		}
		got = append(got, line)
	}
	assert.Equal(t, []string{
		"oyako_bytes_total COUNTER direction game",
		"oyako_datagrams_total COUNTER direction game",
		"oyako_directory_up GAUGE",
		"oyako_lost_datagrams_total COUNTER game",
		"oyako_peers GAUGE game role",
		"oyako_ready GAUGE",
		"oyako_refusals_total COUNTER reason",
		"oyako_room_panics_total COUNTER game",
		"oyako_rooms GAUGE game",
		"oyako_tick_seconds HISTOGRAM game",
	}, got)
}

func TestALossyPlayerAndARefusalShow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		game := ecs.NewGame("idle")
		game.AddServerSystem(func(*ecs.Tick) { time.Sleep(3 * time.Millisecond) })
		l, err := lobby.New(nil, lobby.Game{Rules: game})
		require.NoError(t, err)
		defer l.Close()
		ticket, err := l.QuickMatch(t.Context(), "idle", lobby.Guest{})
		require.NoError(t, err)
		_, err = l.Join(t.Context(), "NOWHERE", lobby.Guest{})
		require.Error(t, err)
		near, far := transport.Pipe()
		l.Accept(far)
		c, err := replication.NewClient(game, ecs.NewWorld(), netsim.Wrap(near, 1, netsim.Conditions{Loss: 0.3}), &replication.ClientOptions{Token: ticket.Token})
		require.NoError(t, err)
		for range 600 {
			require.NoError(t, c.Update(time.Now()))
			time.Sleep(time.Second / 60)
		}

		page := httptest.NewRecorder()
		Handler(l).ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
		for _, line := range []string{
			`ready 1`, `rooms{game="idle"} 1`, `peers{game="idle",role="player"} 1`, `refusals_total{reason="no_room"} 1`, `refusals_total{reason="expired"} 0`,
			`bytes_total{direction="sent",game="idle"} [1-9]`, `bytes_total{direction="received",game="idle"} [1-9]`, `lost_datagrams_total{game="idle"} [1-9]`,
			`tick_seconds_bucket{game="idle",le="0.002"} 0`, `tick_seconds_bucket{game="idle",le="0.004"} (599|60.)`,
		} {
			assert.Regexp(t, "(?m)^oyako_"+line, page.Body.String())
		}
	})
}

func TestAGameWhoseNameIsNotUTF8StillShows(t *testing.T) {
	l, err := lobby.New(nil, lobby.Game{Rules: ecs.NewGame("caf\xe9")})
	require.NoError(t, err)
	defer l.Close()
	page := httptest.NewRecorder()
	Handler(l).ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	assert.Contains(t, page.Body.String(), `oyako_rooms{game="caf?"} 0`)
}
