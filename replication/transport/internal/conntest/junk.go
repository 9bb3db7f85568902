package conntest

import (
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/replication/transport"
)

// JunkSizes are sizes of datagram, in bytes: empty, shorter than any header, larger than
// package udp's buffer, and larger than quic-go's.
var JunkSizes = []int{0, 1, transport.DefaultMTU + 1, 2000}

// SendJunk sends datagrams of zeros to a UDP address of the test's own, from a new socket on loopback.
func SendJunk(t testing.TB, address string, size, count int) {
	t.Helper()
	to, err := net.ResolveUDPAddr("udp", address)
	require.NoError(t, err)
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { assert.NoError(t, socket.Close()) }()

	junk := make([]byte, size)
	for range count {
		_, err := socket.WriteTo(junk, to)
		require.NoError(t, err)
	}
}
