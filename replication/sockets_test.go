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

// socketMatch is a walkMatch on loopback sockets and in real time. It fails the test if closing leaves a goroutine.
type socketMatch struct {
	*walkMatch
	server  *replication.Server
	udp     *udp.Listener
	web     *web.Listener
	url     string
	clients []*replication.Client
	now     func() time.Time // of each frame
	serving bool             // Server.Run is updating the server
}

func startSocketMatch(t *testing.T, opts *replication.ServerOptions) *socketMatch {
	before := goleak.IgnoreCurrent()
	t.Cleanup(func() { goleak.VerifyNone(t, before) })
	v := &socketMatch{walkMatch: declareWalkGame(t), now: time.Now}
	var err error
	v.server, err = replication.NewServer(v.game, ecs.NewWorld(), opts)
	require.NoError(t, err)
	v.trackPlayers(v.server)
	v.udp, err = udp.Listen("127.0.0.1:0", nil)
	require.NoError(t, err)
	v.web, err = web.Listen("127.0.0.1:0", nil)
	require.NoError(t, err)
	httpServer := httptest.NewServer(v.web)
	v.url = httpServer.URL
	v.server.Listen(v.udp, v.web)
	t.Cleanup(func() {
		for _, c := range v.clients {
			_ = c.Close()
		}
		_ = v.server.Close("")
		assert.NoError(t, v.udp.Close())
		assert.NoError(t, v.web.Close())
		httpServer.Close()
	})
	return v
}

func (v *socketMatch) dial(transportName string) (conn transport.Conn) {
	var err error
	switch transportName {
	case "pipe":
		conn = v.server.Connect()
	case "udp":
		conn, err = udp.Dial(v.t.Context(), v.udp.Addr().String(), &udp.DialOptions{ServerKey: v.udp.PublicKey()})
	default:
		conn, err = web.Dial(v.t.Context(), v.url, &web.DialOptions{Transport: transportName})
	}
	require.NoError(v.t, err)
	return conn
}

func (v *socketMatch) join(transportName string) *replication.Client {
	c := v.newClient(v.dial(transportName))
	v.clients = append(v.clients, c)
	return c
}

func (v *socketMatch) frame() {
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
func (v *socketMatch) until(holds func(*replication.Client) bool) {
	v.t.Helper()
	frames, deadline := time.NewTicker(4*time.Millisecond), time.Now().Add(time.Minute)
	defer frames.Stop()
	for slices.ContainsFunc(v.clients, func(c *replication.Client) bool { return !holds(c) }) {
		require.True(v.t, (<-frames.C).Before(deadline), "the condition did not come about")
		v.frame()
	}
}

// untilAllWalk waits until every client has seen every player walk on from the furthest that any is now.
func (v *socketMatch) untilAllWalk() {
	v.t.Helper()
	var furthest float32
	for _, c := range v.clients {
		for e := range v.position.Iter(c.World()) {
			furthest = max(furthest, v.position.Get(e).X)
		}
	}
	v.until(func(c *replication.Client) bool {
		walkers := 0
		for e := range v.position.Iter(c.World()) {
			if v.position.Get(e).X > furthest+5 {
				walkers++
			}
		}
		return walkers == len(v.clients)
	})
}

func TestOneMatchOnEveryTransport(t *testing.T) {
	transports, admitted := []string{"udp", web.WebSocket, web.WebTransport, "pipe"}, []string(nil)
	v := startSocketMatch(t, &replication.ServerOptions{Admit: func(a replication.Applicant) (replication.Identity, error) {
		admitted = append(admitted, a.Transport)
		return replication.Identity{}, nil
	}})
	v.ordered.On(v.server, func(tick *ecs.Tick, r ecs.Received[messageBody]) {
		require.NoError(t, v.ordered.Send(tick, ecs.ToAll(), r.Value))
	})
	logs := map[*replication.Client]*messageLog{}
	for _, transportName := range transports {
		c := v.join(transportName)
		logs[c] = logMessages(c, v.ordered)
	}
	v.untilAllWalk()
	assert.ElementsMatch(t, transports, admitted)

	// Everyone speaks, and at once moves to the next transport.
	for i, c := range v.clients {
		require.NoError(t, v.ordered.Send(c, ecs.ToServer(), messageBody{N: i, Data: make([]byte, 5000)}))
		require.NoError(t, c.Resume(v.dial(transports[(i+1)%len(transports)])))
	}
	v.until(func(c *replication.Client) bool { return len(logs[c].got) >= len(transports) })
	v.untilAllWalk()
	for i, c := range v.clients {
		peer, _ := v.server.Peer(c.ID())
		assert.Equal(t, transports[(i+1)%len(transports)], peer.Stats().Transport)
		assert.Equal(t, numbersBelow(len(transports)), logs[c].sorted())
	}
	assert.Empty(t, v.left)
}

func TestRunServesUntilItsContextEnds(t *testing.T) {
	v := startSocketMatch(t, nil)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	done := make(chan error, 1)
	v.serving = true
	go func() { done <- v.server.Run(ctx) }()
	for _, transportName := range []string{"udp", web.WebSocket, web.WebTransport} {
		v.join(transportName)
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
	v, clock := startSocketMatch(t, nil), time.Now()
	v.now = func() time.Time { clock = clock.Add(2 * time.Millisecond); return clock }
	v.join("udp")
	v.join("udp")
	v.untilAllWalk()
	stranger, err := net.Dial("udp", v.udp.Addr().String())
	require.NoError(t, err)
	defer func() { assert.NoError(t, stranger.Close()) }()

	// A hello, as docs/internals/udp.md lays it out. Only a well-formed one is answered with a retry.
	const key, mtu, retry = 7, 39, 3
	hello, reply := make([]byte, 111), make([]byte, 111)
	copy(hello, "\x01oyako\x01")
	binary.BigEndian.PutUint16(hello[mtu:], transport.DefaultMTU)
	walked := func() float32 {
		e, _ := v.server.Entry(ecs.ID(v.mine(v.clients[0])))
		return v.position.Get(e).X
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
