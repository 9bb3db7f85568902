package udp

import (
	"fmt"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/replication/transport"
)

func TestSeveralWritersShareTheConnectionsAndFreeThePort(t *testing.T) {
	const writers = 3
	l, err := listen("127.0.0.1:0", nil, writers)
	require.NoError(t, err)
	var clientSides, serverSides []transport.Conn
	served := map[*sendScheduler]int{}
	for range 2 * writers {
		clientSides = append(clientSides, mustDial(t, l.Addr().String(), nil))
		serverSides = append(serverSides, awaitConn(t, l))
	}
	l.server.mu.Lock()
	for _, sc := range l.server.byID {
		served[sc.conn.scheduler]++
	}
	l.server.mu.Unlock()
	for _, w := range l.loop.writers {
		assert.Equal(t, 2, served[w.scheduler])
	}

	for i, c := range serverSides {
		require.NoError(t, c.Send(fmt.Append(nil, "for ", i)))
	}
	require.NoError(t, l.Close())
	for i, c := range clientSides {
		got, err := awaitDatagram(t, c)
		require.NoError(t, err)
		assert.Equal(t, fmt.Sprint("for ", i), got)
		_, err = awaitDatagram(t, c)
		requireGoodbye(t, err, "the server has stopped")
	}
	again, err := net.ListenUDP("udp", l.Addr().(*net.UDPAddr))
	require.NoError(t, err)
	assert.NoError(t, again.Close())
}
