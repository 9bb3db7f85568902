//go:build unix

package redis

import (
	"context"
	"io"
	"net"
	"sync/atomic"
	"testing"
	"time"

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
	t.Parallel()
	socket, ctx := socketForRedis(t), t.Context()
	killRedis := startRedis(t, socket)
	a, b, c := startNode(t, socket), startNode(t, socket), startNode(t, socket)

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
	until(t, players, "every node lists every room", func() bool { return a.lists(t) == 3 && b.lists(t) == 3 && c.lists(t) == 3 })

	c.kill()
	until(t, players, "the killed node's room leaves the list", func() bool { return a.lists(t) == 2 && b.lists(t) == 2 })
	playOn(t, players)

	killRedis()
	assert.Equal(t, -1, a.lists(t))
	playOn(t, players)
	alone, err := a.CreateRoom(ctx, &lobbypb.CreateRoomRequest{Game: "count"})
	require.NoError(t, err, "a node still opens rooms of its own")

	startRedis(t, socket)
	until(t, players, "the list returns", func() bool { return a.lists(t) == 3 && b.lists(t) == 3 })
	until(t, players, "one node joins another's room again", func() bool {
		_, err := b.JoinRoom(ctx, &lobbypb.JoinRoomRequest{Code: alone.Code})
		return err == nil
	})
	playOn(t, players)
}

func TestRacingJoinsNeverShareTheLastSeat(t *testing.T) {
	socket, ctx := socketForRedis(t), t.Context()
	startRedis(t, socket)
	nodes := []node{startNode(t, socket), startNode(t, socket), startNode(t, socket)}
	for range 20 {
		room, err := nodes[0].CreateRoom(ctx, &lobbypb.CreateRoomRequest{Game: "count"})
		require.NoError(t, err)
		request := &lobbypb.JoinRoomRequest{Code: room.Code}
		_, err = nodes[1].JoinRoom(ctx, request)
		require.NoError(t, err)

		outcomes, joined := make(chan error), 0
		for i := range 6 {
			go func() {
				_, err := nodes[i%3].JoinRoom(ctx, request)
				outcomes <- err
			}()
		}
		for range 6 {
			if err := <-outcomes; err == nil {
				joined++
			} else {
				assert.ErrorContains(t, err, lobby.ErrFull.Error())
			}
		}
		require.Equal(t, 1, joined)
	}
}

func TestALobbyThatClosesLeavesAtOnce(t *testing.T) {
	socket := socketForRedis(t)
	startRedis(t, socket)
	directory, err := Open("unix://" + socket)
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

func TestAShortLivedReportDoesNotTakeTheOthersWithIt(t *testing.T) {
	socket := socketForRedis(t)
	startRedis(t, socket)
	d := openURL(t, "unix://"+socket)
	require.NoError(t, d.Publish(t.Context(), "long", []byte("a"), time.Hour))
	require.NoError(t, d.Publish(t.Context(), "short", []byte("b"), time.Millisecond))
	var live map[string][]byte
	until(t, nil, "a report lapses", func() bool {
		var err error
		live, err = d.Reports(t.Context())
		return err == nil && live["short"] == nil
	})
	assert.Equal(t, map[string][]byte{"long": []byte("a")}, live)
}

// startProxy passes connections on to Redis. After silence, those that were open stay open, but carry nothing to their clients.
func startProxy(t *testing.T, socket string) (path string, silence func()) {
	l, err := net.Listen("unix", socket+"-relay")
	require.NoError(t, err)
	t.Cleanup(func() { _ = l.Close() })
	var generation atomic.Int32
	go func() {
		for near, err := l.Accept(); err == nil; near, err = l.Accept() {
			openedIn := generation.Load()
			far, err := net.Dial("unix", socket)
			if err != nil {
				_ = near.Close()
				continue
			}
			go func() {
				_, _ = io.Copy(far, near)
				_, _ = far.Close(), near.Close()
			}()
			go func() {
				b := make([]byte, 4096)
				for n, err := far.Read(b); err == nil; n, err = far.Read(b) {
					if generation.Load() == openedIn {
						_, _ = near.Write(b[:n])
					}
				}
			}()
		}
	}()
	return l.Addr().String(), func() { generation.Add(1) }
}

func TestASubscriptionThatFallsSilentIsReplaced(t *testing.T) {
	t.Parallel()
	socket := socketForRedis(t)
	startRedis(t, socket)
	proxied, silence := startProxy(t, socket)
	asker := openURL(t, "unix://"+socket)
	defer openURL(t, "unix://"+proxied).Attach("echo", func(question []byte) []byte { return question })()
	answers := func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second/2)
		defer cancel()
		answer, _ := asker.Ask(ctx, "echo", []byte("two words"))
		return string(answer) == "two words"
	}
	until(t, nil, "the node answers", answers)
	silence()
	until(t, nil, "the node answers again", answers)
}
