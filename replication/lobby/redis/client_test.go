//go:build unix

package redis

import (
	"context"
	"net"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	goredis "github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func openClient(t *testing.T, options *goredis.UniversalOptions) *Directory {
	client := goredis.NewUniversalClient(options)
	d := New(client)
	t.Cleanup(func() {
		assert.NoError(t, d.Close())
		assert.NoError(t, client.Close())
	})
	return d
}

func TestOnlyADirectorysOwnClientIsClosed(t *testing.T) {
	t.Parallel()
	s := startServer(t, "")
	require.NoError(t, New(s.admin).Close())
	until(t, nil, "the subscription ends, and the client still works", func() bool { return !s.says(t, "PUBSUB CHANNELS", "oyako") })

	d, err := Open(s.addUser(t, "oyako", leastRights))
	require.NoError(t, err)
	require.NoError(t, d.Close())
	assert.ErrorIs(t, d.client.Ping(t.Context()).Err(), goredis.ErrClosed)
}

func TestAClientAndAURLShareADatabase(t *testing.T) {
	t.Parallel()
	s := startServer(t, "")
	awaitJoins(t,
		startLocalNode(t, openClient(t, &goredis.UniversalOptions{Addrs: []string{s.addr}, Password: adminPassword, DB: 3, Protocol: 2})),
		startLocalNode(t, openURL(t, "redis://:"+adminPassword+"@"+s.addr+"/3")))
}

func TestAClientWithoutTimeoutsDoesNotHoldUpTheLobby(t *testing.T) {
	t.Parallel()
	s := startServer(t, "")
	n := startLocalNode(t, openClient(t, &goredis.UniversalOptions{Addrs: []string{s.addr}, Password: adminPassword, ReadTimeout: -1}))
	require.NoError(t, s.process.Signal(syscall.SIGSTOP))
	until(t, nil, "the node is cut off", func() bool { return n.Stats().CutOff })
	assert.True(t, n.Ready(), "an outage is no denial")
	rooms, err := n.List(t.Context(), "")
	assert.Error(t, err)
	assert.Len(t, rooms, 1)
}

// cutConn counts the commands that have the word "cut" in them, and ends the connection in place of their reply.
type cutConn struct {
	net.Conn
	sent *atomic.Int32
}

func (c cutConn) Write(p []byte) (int, error) {
	if strings.Contains(string(p), " cut") {
		c.sent.Add(1)
		_ = c.Conn.(*net.TCPConn).CloseRead()
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func TestAClientThatRetriesSendsAQuestionOnce(t *testing.T) {
	t.Parallel()
	s := startServer(t, "")
	var sent atomic.Int32
	dial := func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, addr)
		if err != nil {
			return nil, err
		}
		return cutConn{conn, &sent}, nil
	}
	d := openClient(t, &goredis.UniversalOptions{Addrs: []string{s.addr}, Password: adminPassword, MaxRetries: 3, Dialer: dial})
	_, err := d.Ask(t.Context(), "node", []byte("cut"))
	require.Error(t, err)
	assert.EqualValues(t, 1, sent.Load())
}

func TestNodesMeetThroughARing(t *testing.T) {
	t.Parallel()
	shards := map[string]string{"one": startServer(t, "").addr, "two": startServer(t, "").addr, "three": startServer(t, "").addr}
	ring := goredis.NewRing(&goredis.RingOptions{Addrs: shards, Password: adminPassword})
	d := New(ring)
	t.Cleanup(func() {
		assert.NoError(t, d.Close())
		assert.NoError(t, ring.Close())
	})
	a, b := startLocalNode(t, d), startLocalNode(t, d)
	awaitJoins(t, a, b)
	for range 20 {
		require.NoError(t, joinAcross(t, a, b), "every message goes to the shard that its listener has chosen")
	}
}
