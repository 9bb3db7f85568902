package udp

import (
	"net"
	"os"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/internal/conntest"
)

func TestErrorsAboutDatagramsDelayNoRead(t *testing.T) {
	for name, errno := range map[string]syscall.Errno{
		"too large on Windows":        10040,
		"out of hops on Windows":      10052,
		"port unreachable on Windows": 10054,
		"host unreachable on Windows": 10065,
		"port unreachable":            syscall.ECONNREFUSED,
		"host unreachable":            syscall.EHOSTUNREACH,
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				clientSide, serverSide, clientEnd := connectPipe(t)
				start := time.Now()
				for range maxReadFailures + 10 {
					err := &net.OpError{Op: "read", Net: "udp", Err: os.NewSyscallError("recvfrom", errno)}
					clientEnd.readErrors <- err
					clientEnd.peer.readErrors <- err
				}
				assert.Zero(t, time.Since(start))
				requireCarries(t, clientSide, serverSide, "up")
				requireCarries(t, serverSide, clientSide, "down")
				assert.NoError(t, clientSide.Close(""))
			})
		})
	}
}

func TestNoSizeOfDatagramCountsAsABrokenSocket(t *testing.T) {
	c, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer func() { assert.NoError(t, c.Close()) }()
	require.NoError(t, c.SetReadDeadline(time.Now().Add(waitLimit)))
	s := newPlainSocket(c, transport.DefaultMTU)

	for _, size := range conntest.JunkSizes {
		conntest.SendJunk(t, c.LocalAddr().String(), size, 1)
		_, err := s.read()
		assert.True(t, err == nil || isDatagramError(err), "%d bytes: %v", size, err)
	}
}

func TestLoopbackJunkStopsNeitherListenerNorClient(t *testing.T) {
	for _, size := range conntest.JunkSizes {
		l := mustListen(t, "127.0.0.1:0")
		conntest.SendJunk(t, l.Addr().String(), size, 5*maxReadFailures)
		clientSide := mustDial(t, l.Addr().String(), nil)
		serverSide := awaitConn(t, l)

		conntest.SendJunk(t, serverSide.Info().Remote, size, 5*maxReadFailures)
		conntest.Deliver(t, serverSide, clientSide, []byte("down"))
		conntest.Deliver(t, clientSide, serverSide, []byte("up"))
	}
}

// Each datagram to a closed port is answered by an ICMP message.
func TestLoopbackListenerOutlastsAClientThatVanished(t *testing.T) {
	l := mustListen(t, "127.0.0.1:0")
	vanished := mustDial(t, l.Addr().String(), nil)
	toVanished := awaitConn(t, l)
	require.NoError(t, vanished.(*dialedConn).loop.socket.Close())
	for range 2 * maxReadFailures {
		require.NoError(t, toVanished.Send([]byte("anyone?")))
		l.Flush()
	}

	clientSide := mustDial(t, l.Addr().String(), nil)
	requireCarries(t, clientSide, awaitConn(t, l), "up")
}
