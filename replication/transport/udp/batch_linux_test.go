package udp

import (
	"encoding/binary"
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func mustListenUDP(t *testing.T, network string, ip net.IP) (*net.UDPConn, netip.AddrPort) {
	c, err := net.ListenUDP(network, &net.UDPAddr{IP: ip})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.Close()) })
	require.NoError(t, c.SetDeadline(time.Now().Add(waitLimit)))
	return c, unmap(c.LocalAddr().(*net.UDPAddr).AddrPort())
}

func TestWildcardSocketRepliesFromTheAddressDialled(t *testing.T) {
	for _, network := range []string{"udp", "udp4"} {
		wildcard, addr := mustListenUDP(t, network, nil)
		s := newServerSocket(wildcard, 1200)
		client, _ := mustListenUDP(t, "udp4", net.IPv4(127, 0, 0, 1))
		dialled := netip.AddrPortFrom(netip.MustParseAddr("127.0.0.2"), addr.Port())

		_, err := client.WriteToUDPAddrPort([]byte("marco"), dialled)
		require.NoError(t, err)
		packets, err := s.read()
		require.NoError(t, err)
		s.write(packets)

		_, from, err := client.ReadFromUDPAddrPort(make([]byte, 10))
		require.NoError(t, err)
		assert.Equal(t, dialled, from)
	}
}

func TestRefusedDatagramDoesNotLoseItsBatch(t *testing.T) {
	c, addr := mustListenUDP(t, "udp4", net.IPv4(127, 0, 0, 1))
	s, self := newServerSocket(c, 1200), route{remote: addr}
	tooLarge := packet{self, make([]byte, 1<<16)}
	s.write([]packet{tooLarge, {self, []byte("a")}, tooLarge, {self, []byte("b")}})

	var got []string
	for len(got) < 2 {
		packets, err := s.read()
		require.NoError(t, err)
		for _, p := range packets {
			got = append(got, string(p.data))
		}
	}
	assert.ElementsMatch(t, []string{"a", "b"}, got)
}

func TestALinkLocalSenderNamesItsInterface(t *testing.T) {
	ifaces, err := net.Interfaces()
	require.NoError(t, err)
	c, _ := mustListenUDP(t, "udp4", net.IPv4(127, 0, 0, 1))
	r, buffer := newBatchReader(c, 1200, pktinfo{}), new(readBuffer)
	binary.NativeEndian.PutUint16(buffer.name[:], unix.AF_INET6)
	copy(buffer.name[8:], net.ParseIP("fe80::1"))
	for index, zone := range map[int]string{ifaces[0].Index: ifaces[0].Name, 1 << 30: "1073741824"} {
		binary.NativeEndian.PutUint32(buffer.name[24:], uint32(index))
		assert.Equal(t, "fe80::1%"+zone, r.remoteAddr(buffer).Addr().String())
		assert.Zero(t, testing.AllocsPerRun(10, func() { r.remoteAddr(buffer) }))
	}
}

func FuzzPktinfo(f *testing.F) {
	p := pktinfo{unix.PktInfo6(&unix.Inet6Pktinfo{}), unix.CmsgLen(0), net.IPv6len}
	f.Add(p.write(nil, netip.IPv6Loopback()))
	f.Add(p.write(nil, serverAddr.Addr()))
	f.Fuzz(func(t *testing.T, message []byte) {
		local := p.parse(message)
		require.Equal(t, local, p.parse(p.write(nil, local)))
	})
}
