package lobby_test

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/lobby"
)

func TestManyRoomsPlayInTurns(t *testing.T) {
	const rooms, seats = 8, 4
	story(t, func(t *town) {
		var running atomic.Int32
		var overlapped atomic.Bool
		game := walking(seats)
		game.Host = func(r *lobby.Room) {
			walking(seats).Host(r)
			r.OnUpdate(func(time.Time) {
				overlapped.CompareAndSwap(false, running.Add(1) > 1)
				runtime.Gosched()
				running.Add(-1)
			})
		}
		l := t.open(lobby.Options{}, game)
		var asking sync.WaitGroup
		tickets, errs := make([]lobby.Ticket, rooms*seats), make([]error, rooms*seats)
		for i := range tickets {
			asking.Go(func() { tickets[i], errs[i] = l.QuickMatch(t.Context(), "walk", lobby.Guest{}) })
		}
		asking.Wait()
		for i := range tickets {
			t.arrive(l, t.must(tickets[i], errs[i]).Token)
		}
		t.pass(time.Second / 2)
		for _, v := range t.visitors {
			v.walk(1)
		}
		t.pass(time.Second)
		assert.False(t, overlapped.Load(), "two rooms ran at once")
		assert.Len(t, t.list(l), rooms)
		for _, v := range t.visitors {
			walkers, distance := v.sees()
			assert.Equal(t, seats, walkers)
			assert.Greater(t, distance, int32(seats*40))
		}
		s := l.Stats().Games["walk"]
		assert.InDelta(t, rooms*90, s.Ticks, rooms*2)
		assert.Greater(t, s.Sent.Datagrams, int64(rooms*seats*10))
	})
}

func TestAParallelRoomWaitsForNoOther(t *testing.T) {
	story(t, func(t *town) {
		l := t.open(lobby.Options{}, lobby.Game{Rules: ecs.NewGame("free"), Parallel: true})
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
