// Package linktest holds what the tests of the browser transports share. Its
// waits work in virtual time and in real time.
package linktest

import (
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/replication/transport"
)

// Patience bounds a wait that only a broken test runs out of.
const Patience = time.Minute

// Until polls until done is true.
func Until(t testing.TB, what string, done func() bool) {
	t.Helper()
	poll := time.NewTicker(time.Millisecond)
	defer poll.Stop()
	for deadline := time.Now().Add(Patience); !done(); <-poll.C {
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
		arrived, err := Waiting(to)
		require.NoError(t, err)
		return len(arrived) > 0 && bytes.Equal(arrived[len(arrived)-1], datagram)
	})
}

// Waiting returns copies of the datagrams that have arrived, and the error if the connection has ended.
func Waiting(conn transport.Conn) (arrived [][]byte, err error) {
	for {
		datagram, err := conn.Receive()
		if datagram == nil {
			return arrived, err
		}
		arrived = append(arrived, bytes.Clone(datagram))
	}
}

// End waits for a connection to end, and returns its last datagrams and its error.
func End(t testing.TB, conn transport.Conn) (last [][]byte, err error) {
	t.Helper()
	Until(t, "the end of the connection", func() bool {
		var arrived [][]byte
		arrived, err = Waiting(conn)
		last = append(last, arrived...)
		return err != nil
	})
	require.ErrorIs(t, err, transport.ErrClosed)
	return last, err
}

// Goodbye waits for a connection to end with a goodbye, and returns the reason.
func Goodbye(t testing.TB, conn transport.Conn) string {
	t.Helper()
	_, err := End(t, conn)
	var goodbye *transport.GoodbyeError
	require.ErrorAs(t, err, &goodbye)
	return goodbye.Reason
}
