//go:build !js

package replication_test

import (
	"context"
	"encoding/binary"
	"net"
	"net/http/httptest"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/udp"
	"github.com/oyako-net/oyako/replication/transport/web"
)

// venue is a party on loopback sockets and in real time. It fails the test if closing leaves a goroutine.
type venue struct {
	*party
	server  *replication.Server
	udp     *udp.Listener
	web     *web.Listener
	url     string
	clients []*replication.Client
	now     func() time.Time // of each frame
	serving bool             // Server.Run is updating the server
}

func openVenue(t *testing.T, opts *replication.ServerOptions) *venue {
	before := goleak.IgnoreCurrent()
	t.Cleanup(func() { goleak.VerifyNone(t, before) })
	v := &venue{party: planParty(t), now: time.Now}
	var err error
	v.server, err = replication.NewServer(v.game, ecs.NewWorld(), opts)
	require.NoError(t, err)
	v.welcome(v.server)
	v.udp, err = udp.Listen("127.0.0.1:0", nil)
	require.NoError(t, err)
	v.web, err = web.Listen("127.0.0.1:0", nil)
	require.NoError(t, err)
	inst := httptest.NewServer(v.web)
	v.url = inst.URL
	v.server.Listen(v.udp, v.web)
	t.Cleanup(func() {
		for _, c := range v.clients {
			_ = c.Close()
		}
		_ = v.server.Close("")
		assert.NoError(t, v.udp.Close())
		assert.NoError(t, v.web.Close())
		inst.Close()
	})
	return v
}

func (v *venue) dial(way string) (conn transport.Conn) {
	var err error
	switch way {
	case "pipe":
		conn = v.server.Connect()
	case "udp":
		conn, err = udp.Dial(v.t.Context(), v.udp.Addr().String(), &udp.DialOptions{ServerKey: v.udp.PublicKey()})
	default:
		conn, err = web.Dial(v.t.Context(), v.url, &web.DialOptions{Transport: way})
	}
	require.NoError(v.t, err)
	return conn
}

func (v *venue) join(way string) *replication.Client {
	c := v.client(v.dial(way))
	v.clients = append(v.clients, c)
	return c
}

func (v *venue) frame() {
	now := v.now()
	if !v.serving {
		require.NoError(v.t, v.server.Update(now))
	}
	for _, c := range v.clients {
		v.walk(c, 1)
		_ = c.Update(now) // a failed client meets no condition
	}
}

// until plays until something holds for every client. Its deadline only ends a test that has already failed.
func (v *venue) until(holds func(*replication.Client) bool) {
	v.t.Helper()
	frames, deadline := time.NewTicker(4*time.Millisecond), time.Now().Add(time.Minute)
	defer frames.Stop()
	for slices.ContainsFunc(v.clients, func(c *replication.Client) bool { return !holds(c) }) {
		require.True(v.t, (<-frames.C).Before(deadline), "the condition did not come about")
		v.frame()
	}
}

// untilAllWalk waits until every client has seen every player walk on from the furthest that any is now.
func (v *venue) untilAllWalk() {
	v.t.Helper()
	var furthest float32
	for _, c := range v.clients {
		for e := range v.spot.Iter(c.World()) {
			furthest = max(furthest, v.spot.Get(e).X)
		}
	}
	v.until(func(c *replication.Client) bool {
		walkers := 0
		for e := range v.spot.Iter(c.World()) {
			if v.spot.Get(e).X > furthest+5 {
				walkers++
			}
		}
		return walkers == len(v.clients)
	})
}

func TestOneMatchOnEveryTransport(t *testing.T) {
	ways, admitted := []string{"udp", web.WebSocket, web.WebTransport, "pipe"}, []string(nil)
	v := openVenue(t, &replication.ServerOptions{Admit: func(a replication.Applicant) (replication.Identity, error) {
		admitted = append(admitted, a.Transport)
		return replication.Identity{}, nil
	}})
	v.ordered.On(v.server, func(tick *ecs.Tick, r ecs.Received[memo]) {
		require.NoError(t, v.ordered.Send(tick, ecs.ToAll(), r.Value))
	})
	logs := map[*replication.Client]*memoLog{}
	for _, way := range ways {
		c := v.join(way)
		logs[c] = logMemos(c, v.ordered)
	}
	v.untilAllWalk()
	assert.ElementsMatch(t, ways, admitted)

	// Everyone speaks, and at once moves to the next transport.
	for i, c := range v.clients {
		require.NoError(t, v.ordered.Send(c, ecs.ToServer(), memo{N: i, Data: make([]byte, 5000)}))
		require.NoError(t, c.Resume(v.dial(ways[(i+1)%len(ways)])))
	}
	v.until(func(c *replication.Client) bool { return len(logs[c].got) >= len(ways) })
	v.untilAllWalk()
	for i, c := range v.clients {
		peer, _ := v.server.Peer(c.ID())
		assert.Equal(t, ways[(i+1)%len(ways)], peer.Stats().Transport)
		assert.Equal(t, memoNumbers(len(ways)), logs[c].sorted())
	}
	assert.Empty(t, v.left)
}

func TestRunServesUntilItsContextEnds(t *testing.T) {
	v := openVenue(t, nil)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	done := make(chan error, 1)
	v.serving = true
	go func() { done <- v.server.Run(ctx) }()
	for _, way := range []string{"udp", web.WebSocket, web.WebTransport} {
		v.join(way)
	}
	v.untilAllWalk()
	stop()
	require.NoError(t, <-done)
	v.until(func(c *replication.Client) bool { return c.Update(time.Now()) != nil })
	for _, c := range v.clients {
		assert.ErrorContains(t, c.Update(time.Now()), "shut down")
	}
	assert.Len(t, v.left, 3)
}

func heapAfterCollection() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestUnfinishedHandshakesLeaveAMatchAlone(t *testing.T) {
	handshakes, inFlight := 100_000, 50
	if testing.Short() {
		handshakes = 5000
	}
	// The game's time goes by frames, so that a machine which stalls loses no steps.
	v, clock := openVenue(t, nil), time.Now()
	v.now = func() time.Time { clock = clock.Add(2 * time.Millisecond); return clock }
	v.join("udp")
	v.join("udp")
	v.untilAllWalk()
	stranger, err := net.Dial("udp", v.udp.Addr().String())
	require.NoError(t, err)
	defer func() { assert.NoError(t, stranger.Close()) }()

	// A hello, as docs/udp.md lays it out. Only a well-formed one is answered with a retry.
	const key, mtu, retry = 7, 39, 3
	hello, reply := make([]byte, 111), make([]byte, 111)
	copy(hello, "\x01oyako\x01")
	binary.BigEndian.PutUint16(hello[mtu:], transport.DefaultMTU)
	walked := func() float32 {
		e, _ := v.server.Entry(ecs.ID(v.mine(v.clients[0])))
		return v.spot.Get(e).X
	}
	before, from, tick, heard := heapAfterCollection(), walked(), v.server.Tick(), v.clients[0].Stats().Received.Datagrams
	for sent := 0; sent < handshakes; sent += inFlight {
		require.NoError(t, stranger.SetDeadline(time.Now().Add(time.Minute)))
		for i := range inFlight {
			binary.BigEndian.PutUint32(hello[key:], uint32(sent+i))
			_, err = stranger.Write(hello)
			require.NoError(t, err)
		}
		v.frame()
		for range inFlight {
			_, err = stranger.Read(reply)
			require.NoError(t, err)
			require.EqualValues(t, retry, reply[0])
		}
	}
	ticks := v.server.Tick() - tick
	assert.InDelta(t, ticks, walked()-from, float64(ticks)/10+1)
	assert.GreaterOrEqual(t, v.clients[0].Stats().Received.Datagrams-heard, ticks/8)
	assert.Less(t, heapAfterCollection()-before, 1<<20)
	v.join("udp")
	v.untilAllWalk()
}
