package lobby_test

import (
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/lobby"
	"github.com/oyako-net/oyako/replication/transport"
)

type (
	Spot   struct{ X int32 }
	Stride struct{ X int8 }
)

// The game walk uses donburi's own queries, as many do. A stride of fatal makes it panic.
var (
	walk   = ecs.NewGame("walk")
	spot   = ecs.Component[Spot](walk, ecs.ServerAuthoritative)
	stride = ecs.Input[Stride](walk)
)

const (
	fatal = -1
	frame = time.Second / 60
)

func init() {
	walk.AddServerSystem(func(t *ecs.Tick) {
		stride.Each(t.World(), func(e *donburi.Entry) {
			if stride.Get(e).X == fatal {
				panic("a fatal stride")
			}
			spot.Get(e).X += int32(stride.Get(e).X)
		})
	})
}

func walkGame(seats int) lobby.Game {
	return lobby.Game{Rules: walk, Seats: seats, Host: func(r *lobby.Room) {
		srv := r.Server()
		srv.OnJoin(func(p *replication.Peer) { srv.Spawn(p, spot, stride) })
	}}
}

// fixture runs lobbies and their clients, on the virtual time of a synctest bubble.
type fixture struct {
	*testing.T
	clients []*testClient
}

type testClient struct {
	*replication.Client
	err error
}

func withFixture(t *testing.T, test func(*fixture)) {
	synctest.Test(t, func(t *testing.T) { test(&fixture{T: t}) })
}

func (t *fixture) newLobby(opts lobby.Options, games ...lobby.Game) *lobby.Lobby {
	opts.Log = slog.New(slog.DiscardHandler)
	l, err := lobby.New(&opts, games...)
	require.NoError(t, err)
	t.Cleanup(l.Close)
	return l
}

func (t *fixture) create(l *lobby.Lobby) lobby.Listing {
	room, err := l.Create(t.Context(), lobby.RoomRequest{Game: "walk"})
	require.NoError(t, err)
	return room
}

func (t *fixture) list(l *lobby.Lobby) []lobby.Listing {
	rooms, err := l.List(t.Context(), "")
	require.NoError(t, err)
	return rooms
}

func (t *fixture) must(ticket lobby.Ticket, err error) lobby.Ticket {
	require.NoError(t, err)
	return ticket
}

func (t *fixture) ticket(l *lobby.Lobby, room lobby.Listing) string {
	return t.must(l.Join(t.Context(), room.Code, lobby.Guest{Name: "Ann"})).Token
}

func dial(l *lobby.Lobby) transport.Conn {
	near, far := transport.Pipe()
	l.Accept(far)
	return near
}

// connect starts a client with a token, and waits for it to be admitted or refused.
func (t *fixture) connect(l *lobby.Lobby, token string) *testClient {
	c := t.startClient(dial(l), token)
	t.run(time.Second / 2)
	return c
}

func (t *fixture) startClient(conn transport.Conn, token string) *testClient {
	client, err := replication.NewClient(walk, ecs.NewWorld(), conn, &replication.ClientOptions{Token: token})
	require.NoError(t, err)
	t.clients = append(t.clients, &testClient{Client: client})
	return t.clients[len(t.clients)-1]
}

func (t *fixture) join(l *lobby.Lobby, room lobby.Listing) *testClient {
	c := t.connect(l, t.ticket(l, room))
	require.NoError(t, c.err)
	require.NotZero(t, c.ID())
	return c
}

func (t *fixture) run(d time.Duration) {
	for range d / frame {
		for _, c := range t.clients {
			c.err = c.Update(time.Now())
		}
		time.Sleep(frame)
	}
	synctest.Wait()
}

func (c *testClient) walk(x int8) {
	me, _ := c.Mine(stride)
	stride.SetValue(me, Stride{x})
}

// sees returns how many walkers a client is shown, and how far they have come in all.
func (c *testClient) sees() (walkers int, distance int32) {
	for e := range ecs.All(c.World(), spot) {
		walkers++
		distance += spot.Get(e).X
	}
	return walkers, distance
}

func (c *testClient) distance() int32 {
	_, d := c.sees()
	return d
}
