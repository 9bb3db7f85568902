package lobby_test

import (
	"context"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/oyako-net/oyako/ecs"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/lobby"
)

func TestRoomsAreApartAndAPlayerResumesInItsOwn(t *testing.T) {
	withFixture(t, func(t *fixture) {
		l := t.newLobby(lobby.Options{}, walkGame(2))
		here, there := t.create(l), t.create(l)
		far, friend, walker := t.join(l, there), t.join(l, here), t.join(l, here)
		require.NoError(t, walker.Resume(dial(l)))
		walker.walk(1)
		t.run(time.Second)
		assert.NoError(t, walker.err)
		assert.Greater(t, friend.distance(), int32(30))
		assert.Zero(t, far.distance())
		assert.Equal(t, 2, t.list(l)[0].Players)
	})
}

func TestAPanicEndsOnlyItsRoom(t *testing.T) {
	withFixture(t, func(t *fixture) {
		l := t.newLobby(lobby.Options{}, walkGame(2))
		failing, healthy := t.create(l), t.create(l)
		panicker, other, late := t.join(l, failing), t.join(l, healthy), t.ticket(l, failing)
		watcher := t.connect(l, t.must(l.Watch(t.Context(), failing.Code, lobby.Guest{})).Token)
		panicker.walk(fatal)
		other.walk(1)
		t.run(time.Second)
		assert.ErrorContains(t, panicker.err, lobby.ErrRoomFailed.Error())
		assert.ErrorContains(t, watcher.err, lobby.ErrRoomFailed.Error())
		assert.ErrorContains(t, t.connect(l, late).err, lobby.ErrWrongRoom.Error())
		assert.Greater(t, other.distance(), int32(60))
		assert.Len(t, t.list(l), 1)
		assert.EqualValues(t, 1, l.Stats().Games["walk"].Panics)
	})
}

func TestAPanicInAnyCallbackFreesTheRoom(t *testing.T) {
	for name, host := range map[string]func(*lobby.Room){
		"Host":     func(*lobby.Room) { panic("oops") },
		"OnUpdate": func(r *lobby.Room) { r.OnUpdate(func(time.Time) { panic("oops") }) },
		"OnJoin, OnLeave and OnClose": func(r *lobby.Room) {
			r.Server().OnJoin(func(*replication.Peer) { panic("oops") })
			r.Server().OnLeave(func(*replication.Peer, error) { panic("again") })
			r.OnClose(func() { panic("and again") })
		},
	} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(t *fixture) {
				l := t.newLobby(lobby.Options{MaxRooms: 1}, lobby.Game{Rules: walk, Host: host})
				for range 2 {
					ticket, err := l.QuickMatch(t.Context(), "walk", lobby.Guest{})
					if err != nil {
						assert.ErrorIs(t, err, lobby.ErrRoomFailed)
					} else {
						assert.Error(t, t.connect(l, ticket.Token).err)
					}
				}
				assert.EqualValues(t, 2, l.Stats().Games["walk"].Panics)
			})
		})
	}
}

func TestAnEmptyRoomCloses(t *testing.T) {
	withFixture(t, func(t *fixture) {
		l := t.newLobby(lobby.Options{Linger: time.Second}, walkGame(2))
		t.create(l)
		c := t.join(l, t.create(l))
		t.run(2 * time.Second)
		assert.Len(t, t.list(l), 1)
		require.NoError(t, c.Close())
		t.run(2 * time.Second)
		assert.Empty(t, t.list(l))
	})
}

func TestQuickMatchFillsPublicRoomsAndAPrivateOneNeedsItsCode(t *testing.T) {
	withFixture(t, func(t *fixture) {
		l := t.newLobby(lobby.Options{}, walkGame(2))
		secret, err := l.Create(t.Context(), lobby.RoomRequest{Game: "walk", Private: true})
		require.NoError(t, err)
		for range 3 {
			assert.NotEqual(t, secret.Code, t.must(l.QuickMatch(t.Context(), "walk", lobby.Guest{})).Room.Code)
		}
		rooms := t.list(l)
		require.Len(t, rooms, 2)
		assert.Equal(t, []int{2, 1}, []int{rooms[0].Players, rooms[1].Players})
		t.join(l, lobby.Listing{Code: " " + strings.ToLower(secret.Code)})
	})
}

func TestRoomsAreLimitedInNumberAndRate(t *testing.T) {
	withFixture(t, func(t *fixture) {
		l := t.newLobby(lobby.Options{MaxRooms: 4, Linger: time.Hour, Rates: lobby.Rates{Rooms: 3, CallerRooms: 2, CallerJoins: 1}}, walkGame(2))
		create := func(caller string) error {
			_, err := l.Create(t.Context(), lobby.RoomRequest{Game: "walk", Caller: caller})
			return err
		}
		assert.Equal(t, []error{nil, nil, lobby.ErrTooOften, nil, lobby.ErrTooOften}, []error{create("a"), create("a"), create("a"), create("b"), create("c")})
		time.Sleep(31 * time.Second)
		assert.Equal(t, []error{nil, lobby.ErrRoomLimit}, []error{create("a"), create("b")})
		for _, want := range []error{lobby.ErrNoRoom, lobby.ErrTooOften} {
			_, err := l.Join(t.Context(), "GUESS", lobby.Guest{Caller: "a"})
			assert.ErrorIs(t, err, want)
		}
	})
}

func TestSpectatorsTakeNoSeatAndStayBehind(t *testing.T) {
	for _, delay := range []time.Duration{0, 2 * time.Second} {
		withFixture(t, func(t *fixture) {
			game := walkGame(1)
			game.Delay, game.Spectators = delay, 1
			l := t.newLobby(lobby.Options{}, game)
			room := t.create(l)
			token := t.ticket(l, room)
			match, err := l.Find(token)
			require.NoError(t, err)
			player := t.connect(l, token)
			watcher := t.connect(l, t.must(l.Watch(t.Context(), room.Code, lobby.Guest{})).Token)
			_, err = l.Watch(t.Context(), room.Code, lobby.Guest{})
			assert.ErrorIs(t, err, lobby.ErrFull)

			player.walk(1)
			require.NoError(t, watcher.Resume(dial(l)))
			t.run(4 * time.Second)
			walkers, distance := watcher.sees()
			_, owns := watcher.Mine()
			assert.Equal(t, 1, walkers)
			assert.False(t, owns)
			assert.InDelta(t, 60*delay.Seconds(), player.distance()-distance, 10)

			require.NoError(t, match.Do(func() { _ = match.Server().Close("Ann has won") }))
			t.run(delay + time.Second)
			assert.ErrorContains(t, player.err, "Ann has won")
			assert.ErrorContains(t, watcher.err, "the match is over")
			assert.InDelta(t, player.distance(), watcher.distance(), 10, "the watcher has seen the end")
		})
	}
}

func TestNodesShareRoomsByLoadAndOneDrains(t *testing.T) {
	withFixture(t, func(t *fixture) {
		directory, nodes := lobby.NewMemoryDirectory(), map[string]*lobby.Lobby{}
		for _, name := range []string{"a", "b"} {
			nodes[name] = t.newLobby(lobby.Options{Directory: directory, Address: lobby.Address{UDP: name}}, walkGame(2))
		}
		first, second := t.create(nodes["a"]), t.create(nodes["a"])
		require.NotEqual(t, first.Address, second.Address)
		leaving, staying := nodes[first.Address.UDP], nodes[second.Address.UDP]
		player := t.connect(leaving, t.ticket(staying, first))

		drained := make(chan error, 1)
		go func() { drained <- leaving.Drain(context.Background()) }()
		t.run(time.Second)
		assert.NoError(t, player.err)
		assert.False(t, leaving.Ready())
		for range 3 {
			assert.Equal(t, second.Address, t.create(leaving).Address)
			assert.Equal(t, second.Address, t.must(leaving.QuickMatch(t.Context(), "walk", lobby.Guest{})).Room.Address)
		}
		assert.Empty(t, drained)
		require.NoError(t, player.Close())
		assert.NoError(t, <-drained)
		assert.Len(t, t.list(staying), 4)

		lastPlayer := t.join(staying, t.create(staying))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		assert.ErrorIs(t, staying.Drain(ctx), context.DeadlineExceeded)
		assert.ErrorContains(t, lastPlayer.Update(time.Now()), "shut down")
	})
}

func TestMistakesAreNamed(t *testing.T) {
	for message, games := range map[string][]lobby.Game{
		"no Rules":             {{}},
		"Game.Seats is -1":     {{Rules: walk, Seats: -1}},
		"delay is 1h":          {{Rules: walk, Delay: time.Hour}},
		"ServerOptions.Budget": {{Rules: walk, Server: replication.ServerOptions{Budget: 1}}},
		`two games are named`:  {{Rules: walk}, {Rules: walk}},
	} {
		_, err := lobby.New(nil, games...)
		assert.ErrorContains(t, err, message)
	}
	withFixture(t, func(t *fixture) {
		l := t.newLobby(lobby.Options{}, lobby.Game{Rules: walk, Spectators: -1})
		for request, want := range map[*lobby.RoomRequest]error{
			{Game: "chess"}: lobby.ErrNoGame, {Game: "walk", Title: "a\nb"}: lobby.ErrBadText, {Game: "walk", Title: strings.Repeat("親", 65)}: lobby.ErrBadText,
		} {
			_, err := l.Create(t.Context(), *request)
			assert.ErrorIs(t, err, want)
		}
		_, err := l.Watch(t.Context(), t.create(l).Code, lobby.Guest{})
		assert.ErrorIs(t, err, lobby.ErrNoWatching)
	})
}

func TestManyRoomsPlayInTurns(t *testing.T) {
	const rooms, seats = 8, 4
	withFixture(t, func(t *fixture) {
		var running atomic.Int32
		var overlapped atomic.Bool
		game := walkGame(seats)
		game.Host = func(r *lobby.Room) {
			walkGame(seats).Host(r)
			r.OnUpdate(func(time.Time) {
				overlapped.CompareAndSwap(false, running.Add(1) > 1)
				runtime.Gosched()
				running.Add(-1)
			})
		}
		l := t.newLobby(lobby.Options{}, game)
		var asking sync.WaitGroup
		tickets, errs := make([]lobby.Ticket, rooms*seats), make([]error, rooms*seats)
		for i := range tickets {
			asking.Go(func() { tickets[i], errs[i] = l.QuickMatch(t.Context(), "walk", lobby.Guest{}) })
		}
		asking.Wait()
		for i := range tickets {
			t.startClient(dial(l), t.must(tickets[i], errs[i]).Token)
		}
		t.run(time.Second / 2)
		for _, c := range t.clients {
			c.walk(1)
		}
		t.run(time.Second)
		assert.False(t, overlapped.Load(), "two rooms ran at once")
		assert.Len(t, t.list(l), rooms)
		for _, c := range t.clients {
			walkers, distance := c.sees()
			assert.Equal(t, seats, walkers)
			assert.Greater(t, distance, int32(seats*40))
		}
		s := l.Stats().Games["walk"]
		assert.InDelta(t, rooms*90, s.Ticks, rooms*2)
		assert.Greater(t, s.Sent.Datagrams, int64(rooms*seats*10))
	})
}

func TestAParallelRoomWaitsForNoOther(t *testing.T) {
	withFixture(t, func(t *fixture) {
		l := t.newLobby(lobby.Options{}, lobby.Game{Rules: ecs.NewGame("free"), Parallel: true})
		find := func() *lobby.Room {
			listing, err := l.Create(t.Context(), lobby.RoomRequest{Game: "free"})
			require.NoError(t, err)
			room, err := l.Find(t.ticket(l, listing))
			require.NoError(t, err)
			return room
		}
		one, other := find(), find()
		assert.NoError(t, one.Do(func() { assert.NoError(t, other.Do(func() {})) }))
	})
}
