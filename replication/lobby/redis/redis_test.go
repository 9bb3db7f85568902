//go:build unix

package redis

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/lobby"
	"github.com/oyako-net/oyako/replication/lobby/lobbypb"
)

func TestThreeNodesOutliveOneOfThemAndRedis(t *testing.T) {
	if testing.Short() {
		t.Skip("a report lapses in real time")
	}
	port, ctx := portForRedis(t), t.Context()
	killRedis := startRedis(t, port)
	a, b, c := startNode(t, port), startNode(t, port), startNode(t, port)

	rooms := map[string]string{} // by node
	for range 3 {
		room, err := a.CreateRoom(ctx, &lobbypb.CreateRoomRequest{Game: "count"})
		require.NoError(t, err)
		rooms[room.Address.Api] = room.Code
	}
	require.Len(t, rooms, 3, "each goes to the least loaded node")
	var players []*replication.Client
	for _, home := range []node{a, b} {
		ticket, err := c.JoinRoom(ctx, &lobbypb.JoinRoomRequest{Code: rooms[home.url]})
		require.NoError(t, err)
		players = append(players, play(t, ticket))
	}
	playOn(t, players)
	require.Equal(t, []int{3, 3, 3}, []int{a.lists(t), b.lists(t), c.lists(t)})

	c.kill()
	until(t, players, "the killed node's room leaves the list", func() bool { return a.lists(t) == 2 && b.lists(t) == 2 })
	playOn(t, players)

	killRedis()
	assert.Equal(t, -1, a.lists(t))
	playOn(t, players)
	alone, err := a.CreateRoom(ctx, &lobbypb.CreateRoomRequest{Game: "count"})
	require.NoError(t, err, "a node still opens rooms of its own")

	startRedis(t, port)
	until(t, players, "the list returns", func() bool { return a.lists(t) == 3 && b.lists(t) == 3 })
	until(t, players, "one node joins another's room again", func() bool {
		_, err := b.JoinRoom(ctx, &lobbypb.JoinRoomRequest{Code: alone.Code})
		return err == nil
	})
	playOn(t, players)
}

func TestRacingJoinsNeverShareTheLastSeat(t *testing.T) {
	port, ctx := portForRedis(t), t.Context()
	startRedis(t, port)
	nodes := []node{startNode(t, port), startNode(t, port), startNode(t, port)}
	for range 20 {
		room, err := nodes[0].CreateRoom(ctx, &lobbypb.CreateRoomRequest{Game: "count"})
		require.NoError(t, err)
		request := &lobbypb.JoinRoomRequest{Code: room.Code}
		_, err = nodes[1].JoinRoom(ctx, request)
		require.NoError(t, err)

		outcomes, seated := make(chan error), 0
		for i := range 6 {
			go func() {
				_, err := nodes[i%3].JoinRoom(ctx, request)
				outcomes <- err
			}()
		}
		for range 6 {
			if err := <-outcomes; err == nil {
				seated++
			} else {
				assert.ErrorContains(t, err, lobby.ErrFull.Error())
			}
		}
		require.Equal(t, 1, seated)
	}
}

func TestALobbyThatClosesLeavesAtOnce(t *testing.T) {
	port := portForRedis(t)
	startRedis(t, port)
	directory, err := Open("redis://127.0.0.1:" + port)
	require.NoError(t, err)
	l, err := lobby.New(&lobby.Options{Directory: directory})
	require.NoError(t, err)
	for _, want := range []int{1, 0} {
		nodes, err := directory.Reports(t.Context())
		require.NoError(t, err)
		assert.Len(t, nodes, want)
		l.Close()
	}
	assert.NoError(t, directory.Close())
}

func TestABadURLIsNamedWithoutItsPassword(t *testing.T) {
	_, err := Open("redis://:hunter2@host:port")
	require.ErrorContains(t, err, "invalid port")
	assert.NotContains(t, err.Error(), "hunter2")
}
