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

func walking(seats int) lobby.Game {
	return lobby.Game{Rules: walk, Seats: seats, Host: func(r *lobby.Room) {
		srv := r.Server()
		srv.OnJoin(func(p *replication.Peer) { srv.Spawn(p, spot, stride) })
	}}
}

// A town is lobbies and their visitors, on the virtual time of a synctest bubble.
type town struct {
	*testing.T
	visitors []*visitor
}

type visitor struct {
	*replication.Client
	err error
}

func story(t *testing.T, tell func(*town)) {
	synctest.Test(t, func(t *testing.T) { tell(&town{T: t}) })
}

func (t *town) open(opts lobby.Options, games ...lobby.Game) *lobby.Lobby {
	opts.Log = slog.New(slog.DiscardHandler)
	l, err := lobby.New(&opts, games...)
	require.NoError(t, err)
	t.Cleanup(l.Close)
	return l
}

func (t *town) create(l *lobby.Lobby) lobby.Listing {
	room, err := l.Create(t.Context(), lobby.RoomRequest{Game: "walk"})
	require.NoError(t, err)
	return room
}

func (t *town) list(l *lobby.Lobby) []lobby.Listing {
	rooms, err := l.List(t.Context(), "")
	require.NoError(t, err)
	return rooms
}

func (t *town) must(ticket lobby.Ticket, err error) lobby.Ticket {
	require.NoError(t, err)
	return ticket
}

func (t *town) ticket(l *lobby.Lobby, room lobby.Listing) string {
	return t.must(l.Join(t.Context(), room.Code, lobby.Guest{Name: "Ann"})).Token
}

func dial(l *lobby.Lobby) transport.Conn {
	near, far := transport.Pipe()
	l.Accept(far)
	return near
}

// present shows a token at the door, and waits for the outcome.
func (t *town) present(l *lobby.Lobby, token string) *visitor {
	v := t.arrive(l, token)
	t.pass(time.Second / 2)
	return v
}

func (t *town) arrive(l *lobby.Lobby, token string) *visitor {
	c, err := replication.NewClient(walk, ecs.NewWorld(), dial(l), &replication.ClientOptions{Token: token})
	require.NoError(t, err)
	t.visitors = append(t.visitors, &visitor{Client: c})
	return t.visitors[len(t.visitors)-1]
}

func (t *town) enter(l *lobby.Lobby, room lobby.Listing) *visitor {
	v := t.present(l, t.ticket(l, room))
	require.NoError(t, v.err)
	require.NotZero(t, v.ID())
	return v
}

func (t *town) pass(d time.Duration) {
	for range d / frame {
		for _, v := range t.visitors {
			v.err = v.Update(time.Now())
		}
		time.Sleep(frame)
	}
	synctest.Wait()
}

func (v *visitor) walk(x int8) {
	me, _ := v.Mine(stride)
	stride.SetValue(me, Stride{x})
}

// sees returns how many walkers a visitor is shown, and how far they have come in all.
func (v *visitor) sees() (walkers int, distance int32) {
	for e := range ecs.All(v.World(), spot) {
		walkers, distance = walkers+1, distance+spot.Get(e).X
	}
	return walkers, distance
}

func (v *visitor) distance() int32 {
	_, d := v.sees()
	return d
}
