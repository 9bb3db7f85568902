package conntest

import (
	"bytes"
	"encoding/binary"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/internal/webconn"
)

// Network is a listener on a simulated network, which closes with its test.
type Network struct {
	transport.Listener
	// Dial opens a client's connection.
	Dial func() (transport.Conn, error)
	// Cut stops all traffic and tells neither side.
	Cut func()
}

// Connect returns both ends of a new connection.
func (n Network) Connect(t testing.TB) (client, server transport.Conn) {
	t.Helper()
	client, err := n.Dial()
	require.NoError(t, err)
	return client, Accept(t, n)
}

// Contract checks, in virtual time, what every transport built on package webconn promises.
func Contract(t *testing.T, listen func(t *testing.T, backlog int) Network) {
	const backlog = 2
	scenario := func(name string, check func(*testing.T, Network)) {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { check(t, listen(t, backlog)) })
		})
	}
	bothWays := func(name string, check func(t *testing.T, from, to transport.Conn)) {
		scenario(name+"/up", func(t *testing.T, n Network) {
			client, server := n.Connect(t)
			check(t, client, server)
		})
		scenario(name+"/down", func(t *testing.T, n Network) {
			client, server := n.Connect(t)
			check(t, server, client)
		})
	}

	bothWays("every size up to the payload arrives", func(t *testing.T, from, to transport.Conn) {
		limit := from.Info().MaxPayload
		for _, size := range []int{0, 1, transport.MinPayload, limit} {
			Deliver(t, from, to, bytes.Repeat([]byte{0xff}, size))
		}
		assert.ErrorIs(t, from.Send(make([]byte, limit+1)), transport.ErrTooLarge)
		assert.Zero(t, testing.AllocsPerRun(10, func() { from.Info() }))
	})

	bothWays("a goodbye follows what was queued", func(t *testing.T, from, to transport.Conn) {
		queued := [][]byte{{1}, {2}, make([]byte, from.Info().MaxPayload)}
		for _, datagram := range queued {
			require.NoError(t, from.Send(datagram))
		}
		reason := strings.Repeat("x", transport.MaxReason)
		require.NoError(t, from.Close(reason+"cut"))
		require.NoError(t, from.Close("ignored"))

		last, err := AwaitEnd(t, to)
		assert.Equal(t, queued, last)
		assert.Equal(t, &transport.GoodbyeError{Reason: reason}, err)
		assert.ErrorIs(t, from.Send(nil), transport.ErrClosed)
		assert.ErrorIs(t, to.Send(nil), transport.ErrClosed)
	})

	bothWays("a reader that stops finds the newest datagrams", func(t *testing.T, from, to transport.Conn) {
		const sent = 1000
		for i := range uint16(sent) {
			require.NoError(t, from.Send(binary.BigEndian.AppendUint16(nil, i)))
			time.Sleep(10 * time.Millisecond)
		}
		time.Sleep(time.Second)
		arrived, err := ReceiveAll(to)
		require.NoError(t, err)
		require.Len(t, arrived, 256)
		assert.EqualValues(t, sent-1, binary.BigEndian.Uint16(arrived[255]))
	})

	bothWays("an idle connection lasts", func(t *testing.T, from, to transport.Conn) {
		time.Sleep(5 * time.Minute)
		Deliver(t, from, to, []byte("still here"))
	})

	scenario("a dead peer times out", func(t *testing.T, n Network) {
		client, server := n.Connect(t)
		n.Cut()
		require.NoError(t, server.Send([]byte("anyone?")))
		for _, conn := range []transport.Conn{client, server} {
			_, err := AwaitEnd(t, conn)
			assert.ErrorIs(t, err, webconn.ErrTimeout)
		}
	})

	scenario("a full backlog refuses until one is accepted", func(t *testing.T, n Network) {
		for range backlog {
			_, err := n.Dial()
			require.NoError(t, err)
		}
		_, err := n.Dial()
		require.ErrorContains(t, err, "503")
		Accept(t, n)
		_, err = n.Dial()
		assert.NoError(t, err)
	})

	scenario("closing the listener ends every connection", func(t *testing.T, n Network) {
		accepted, _ := n.Connect(t)
		waiting, err := n.Dial()
		require.NoError(t, err)
		require.NoError(t, n.Close())

		assert.Equal(t, "the server has stopped", AwaitGoodbye(t, accepted))
		assert.Equal(t, "the server has stopped", AwaitGoodbye(t, waiting))
		_, err = n.Accept()
		assert.ErrorIs(t, err, transport.ErrClosed)
		_, err = n.Dial()
		assert.Error(t, err)
	})

	scenario("a dead peer does not hold up closing", func(t *testing.T, n Network) {
		client, _ := n.Connect(t)
		n.Cut()
		start := time.Now()
		require.NoError(t, client.Close("unheard"))
		require.NoError(t, n.Close())
		assert.LessOrEqual(t, time.Since(start), webconn.Linger)
	})
}

// WaitLimit bounds a wait that only a broken test runs out of.
const WaitLimit = time.Minute

// Until polls until done is true.
func Until(t testing.TB, what string, done func() bool) {
	t.Helper()
	poll := time.NewTicker(time.Millisecond)
	defer poll.Stop()
	for deadline := time.Now().Add(WaitLimit); !done(); <-poll.C {
		require.True(t, time.Now().Before(deadline), "gave up waiting for %s", what)
	}
}

// Accept waits for a connection.
func Accept(t testing.TB, l transport.Listener) (conn transport.Conn) {
	t.Helper()
	Until(t, "a connection", func() bool {
		var err error
		conn, err = l.Accept()
		require.NoError(t, err)
		return conn != nil
	})
	return conn
}

// Deliver sends a datagram until it arrives, since any one may be dropped.
func Deliver(t testing.TB, from, to transport.Conn, datagram []byte) {
	t.Helper()
	Until(t, "a datagram", func() bool {
		require.NoError(t, from.Send(datagram))
		arrived, err := ReceiveAll(to)
		require.NoError(t, err)
		return len(arrived) > 0 && bytes.Equal(arrived[len(arrived)-1], datagram)
	})
}

// ReceiveAll returns copies of the datagrams that have arrived, and the error if the connection has ended.
func ReceiveAll(conn transport.Conn) (arrived [][]byte, err error) {
	for {
		datagram, err := conn.Receive()
		if datagram == nil {
			return arrived, err
		}
		arrived = append(arrived, bytes.Clone(datagram))
	}
}

// AwaitEnd waits for a connection to end, and returns its last datagrams and its error.
func AwaitEnd(t testing.TB, conn transport.Conn) (last [][]byte, err error) {
	t.Helper()
	Until(t, "the end of the connection", func() bool {
		var arrived [][]byte
		arrived, err = ReceiveAll(conn)
		last = append(last, arrived...)
		return err != nil
	})
	require.ErrorIs(t, err, transport.ErrClosed)
	return last, err
}

// AwaitGoodbye waits for a connection to end with a goodbye, and returns the reason.
func AwaitGoodbye(t testing.TB, conn transport.Conn) string {
	t.Helper()
	_, err := AwaitEnd(t, conn)
	var goodbye *transport.GoodbyeError
	require.ErrorAs(t, err, &goodbye)
	return goodbye.Reason
}
