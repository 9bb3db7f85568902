//go:build !js

package room

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/lobby"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/replication/record"
	"github.com/oyako-net/oyako/replication/transport"
)

// fixture is one room with its game's bots, on the virtual time of a synctest bubble.
type fixture struct {
	*testing.T
	game   *kit.Game
	lobby  *lobby.Lobby
	room   *lobby.Room
	routes http.ServeMux
	pages  []*page
}

// page is a person's client and view.
type page struct {
	*replication.Client
	view   kit.View
	input  kit.Input
	canvas kit.Canvas
	err    error
}

// inRoom runs a test in a new room. The function onOpen is as for LobbyGame, and may be nil.
func inRoom(t *testing.T, game *kit.Game, onOpen func(*lobby.Room), test func(*fixture)) {
	startCompressors(t)
	synctest.Test(t, func(t *testing.T) {
		f, seats := &fixture{T: t, game: game}, new(Seats)
		seats.Mount(&f.routes)
		var err error
		f.lobby, err = lobby.New(nil, LobbyGame(game, game.Bots, slog.New(slog.DiscardHandler), seats.Add, func(r *lobby.Room) {
			f.room = r
			if onOpen != nil {
				onOpen(r)
			}
		}))
		require.NoError(t, err)
		defer f.lobby.Close()
		_, err = f.lobby.Create(t.Context(), lobby.RoomRequest{Game: game.Name})
		require.NoError(t, err)
		test(f)
	})
}

// startCompressors writes and reads a recording. All recordings share a compressor and a decompressor,
// whose channels would otherwise belong to the first bubble that uses them.
func startCompressors(t *testing.T) {
	var file bytes.Buffer
	m := netsim.NewMatch(t, ecs.NewGame("empty"), nil)
	recorder := record.Start(m.Server, &file, nil)
	m.Run(time.Second)
	recorder.Stop()
	require.NoError(t, recorder.Wait(t.Context()))
	_, err := record.Open(bytes.NewReader(file.Bytes()), int64(file.Len()))
	require.NoError(t, err)
}

func keyOf(name string) string { return fmt.Sprintf("%032x", name) }

func (f *fixture) ticket(name string) string {
	ticket, err := f.lobby.Join(f.Context(), f.room.Listing().Code, lobby.Guest{Name: name, Key: keyOf(name)})
	require.NoError(f, err)
	return ticket.Token
}

// join opens a page, and plays for a second. The same name has the same key.
func (f *fixture) join(name string) *page {
	near, far := transport.Pipe()
	token := f.ticket(name)
	f.lobby.Accept(far)
	c, err := replication.NewClient(f.game.Rules, ecs.NewWorld(), near, &replication.ClientOptions{Token: token})
	require.NoError(f, err)
	p := &page{Client: c, view: f.game.View(c)}
	f.pages = append(f.pages, p)
	f.play(time.Second)
	require.NoError(f, p.err)
	return p
}

func (f *fixture) play(d time.Duration) {
	const frame = time.Second / 50
	for range d / frame {
		for _, p := range f.pages {
			p.view.Read(&p.input)
			p.err = p.Update(time.Now())
			p.canvas.Begin(kit.V(1280, 720), float32(frame.Seconds()))
			p.view.Draw(&p.canvas)
		}
		time.Sleep(frame)
	}
}

// tell posts to one of the routes of Seats, as a person's page does.
func (f *fixture) tell(news, name string) {
	form := url.Values{"code": {f.room.Listing().Code}, "key": {keyOf(name)}}
	request := httptest.NewRequestWithContext(f.Context(), http.MethodPost, "/seat/"+news, strings.NewReader(form.Encode()))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response := httptest.NewRecorder()
	f.routes.ServeHTTP(response, request)
	require.Equal(f, http.StatusNoContent, response.Code)
}

// names returns those of all in the room, bots included.
func (f *fixture) names() (names []string) {
	require.NoError(f, f.room.Do(func() {
		for p := range f.room.Server().Peers() {
			names = append(names, p.Identity().Name)
		}
	}))
	return names
}
