package linktest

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
	"github.com/oyako-net/oyako/replication/transport/internal/link"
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

// Contract checks, in virtual time, what every transport built on package link promises.
func Contract(t *testing.T, listen func(t *testing.T, backlog int) Network) {
	const backlog = 2
	story := func(name string, tell func(*testing.T, Network)) {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { tell(t, listen(t, backlog)) })
		})
	}
	bothWays := func(name string, tell func(t *testing.T, from, to transport.Conn)) {
		story(name+"/up", func(t *testing.T, n Network) {
			client, server := n.Connect(t)
			tell(t, client, server)
		})
		story(name+"/down", func(t *testing.T, n Network) {
			client, server := n.Connect(t)
			tell(t, server, client)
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

		last, err := End(t, to)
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
		arrived, err := Waiting(to)
		require.NoError(t, err)
		require.Len(t, arrived, 256)
		assert.EqualValues(t, sent-1, binary.BigEndian.Uint16(arrived[255]))
	})

	bothWays("an idle connection lasts", func(t *testing.T, from, to transport.Conn) {
		time.Sleep(5 * time.Minute)
		Deliver(t, from, to, []byte("still here"))
	})

	story("a dead peer times out", func(t *testing.T, n Network) {
		client, server := n.Connect(t)
		n.Cut()
		require.NoError(t, server.Send([]byte("anyone?")))
		for _, conn := range []transport.Conn{client, server} {
			_, err := End(t, conn)
			assert.ErrorIs(t, err, link.ErrTimeout)
		}
	})

	story("a full backlog refuses until one is accepted", func(t *testing.T, n Network) {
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

	story("closing the listener ends every connection", func(t *testing.T, n Network) {
		accepted, _ := n.Connect(t)
		waiting, err := n.Dial()
		require.NoError(t, err)
		require.NoError(t, n.Close())

		assert.Equal(t, "the server has stopped", Goodbye(t, accepted))
		assert.Equal(t, "the server has stopped", Goodbye(t, waiting))
		_, err = n.Accept()
		assert.ErrorIs(t, err, transport.ErrClosed)
		_, err = n.Dial()
		assert.Error(t, err)
	})

	story("a dead peer does not hold up closing", func(t *testing.T, n Network) {
		client, _ := n.Connect(t)
		n.Cut()
		start := time.Now()
		require.NoError(t, client.Close("unheard"))
		require.NoError(t, n.Close())
		assert.LessOrEqual(t, time.Since(start), link.Linger)
	})
}
