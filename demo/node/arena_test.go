//go:build !js

package node

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/demo/arena"
	"github.com/oyako-net/oyako/demo/internal/games"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/lobby"
	"github.com/oyako-net/oyako/replication/lobby/service"
	"github.com/oyako-net/oyako/replication/transport"
)

// walkDistance is how far a player must get to count as having walked.
const walkDistance = 3

// testLobby is a lobby on loopback with one arena, where a Go client called Gopher paces up and down.
type testLobby struct {
	ctx        context.Context
	url, code  string
	applicants chan replication.Applicant
	// walkers gets the name of each player whom Gopher has seen walk.
	walkers chan string
	// stats gives Gopher's, to whoever waits.
	stats chan replication.Stats
	lobby *lobby.Lobby
}

func newTestLobby(t testing.TB) *testLobby {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	v := &testLobby{ctx: ctx, applicants: make(chan replication.Applicant, 16), walkers: make(chan string, 16), stats: make(chan replication.Stats)}
	admit := func(a replication.Applicant) (replication.Identity, error) {
		v.applicants <- a
		return replication.Identity{Name: a.Token}, nil
	}
	l, err := lobby.New(nil, lobby.Game{
		Rules: games.Arena.Rules, Parallel: true, Server: replication.ServerOptions{Admit: admit},
		Host: func(r *lobby.Room) { games.Arena.Host(r.Server()) },
	})
	require.NoError(t, err)
	t.Cleanup(l.Close)

	mux := http.NewServeMux()
	require.NoError(t, service.Mount(mux, l, nil))
	site := httptest.NewUnstartedServer(mux)
	site.Config.Protocols = service.Protocols()
	site.Start()
	t.Cleanup(site.Close)

	v.lobby, v.url = l, site.URL
	go v.walkBackAndForth(v.join(t, "Gopher"))
	receive(t, v, v.applicants)
	return v
}

// join gives a Go client a seat in the arena.
func (v *testLobby) join(t testing.TB, name string) *replication.Client {
	ticket, err := v.lobby.QuickMatch(v.ctx, "arena", lobby.Guest{Name: name})
	require.NoError(t, err)
	v.code = ticket.Room.Code
	near, far := transport.Pipe()
	v.lobby.Accept(far)
	c, err := replication.NewClient(games.Arena.Rules, ecs.NewWorld(), near, &replication.ClientOptions{Token: ticket.Token})
	require.NoError(t, err)
	return c
}

func (v *testLobby) walkBackAndForth(c *replication.Client) {
	starts, walked := map[string]components.Vec2{}, map[string]bool{}
	frames := time.NewTicker(time.Second / 60)
	defer frames.Stop()
	for v.ctx.Err() == nil && c.Update(<-frames.C) == nil {
		select {
		case v.stats <- c.Stats():
		default:
		}
		for _, a := range c.World().Archetypes() {
			for _, entity := range a.Entities() {
				e := c.World().Entry(entity)
				body, record := find[arena.Body](e), find[arena.Record](e)
				if body == nil || body.Dead {
					continue
				}
				if ecs.IsMine(e) {
					find[arena.Aim](e).Angle = float32(c.Tick()) / 30
				}
				start, known := starts[record.Name]
				switch keys := find[arena.Keys](e); {
				case !known:
					starts[record.Name] = body.Pos
				case keys != nil && c.Tick()%90 < 45:
					keys.Move = start.Scale(-1).Unit()
				case keys != nil:
					keys.Move = start.Unit()
				case !walked[record.Name] && body.Pos.Sub(start).Len() >= walkDistance/2.0: // it is shown the past, and the other leaves at once
					walked[record.Name] = true
					v.walkers <- record.Name
				}
			}
		}
	}
}

// find returns an entity's component by its Go type, since the arena keeps its declarations to itself.
func find[T any](e *donburi.Entry) *T {
	for _, c := range e.Archetype().ComponentTypes() {
		if typed, ok := c.(*donburi.ComponentType[T]); ok {
			return typed.Get(e)
		}
	}
	return nil
}

func receive[T any](t testing.TB, v *testLobby, from chan T) (got T) {
	t.Helper()
	select {
	case got = <-from:
	case <-v.ctx.Done():
		t.Fatalf("no %T has come in time", got)
	}
	return got
}
