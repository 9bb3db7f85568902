package udp

import (
	"net"

	"golang.org/x/net/ipv4"
)

// datagramsPerCall is the most that one system call moves.
const datagramsPerCall = 64

// A batchSocket is a server's socket on Linux, which moves many datagrams per call with recvmmsg and sendmmsg.
type batchSocket struct {
	*net.UDPConn
	*batchReader
	batches *ipv4.PacketConn               // its batch calls serve IPv6 as well
	out     [datagramsPerCall]ipv4.Message // used only by the writing goroutine
}

func newServerSocket(c *net.UDPConn, mtu int) socket {
	s := &batchSocket{UDPConn: c, batchReader: newBatchReader(c, mtu, enablePktinfo(c)), batches: ipv4.NewPacketConn(c)}
	for i := range datagramsPerCall {
		s.out[i] = ipv4.Message{Buffers: make([][]byte, 1), Addr: new(net.UDPAddr)}
	}
	return s
}

func (s *batchSocket) write(packets []packet) {
	for i, p := range packets {
		m, remote := &s.out[i], p.route.remote
		to, ip := m.Addr.(*net.UDPAddr), remote.Addr().As16()
		*to = net.UDPAddr{IP: append(to.IP[:0], ip[:]...), Port: int(remote.Port()), Zone: remote.Addr().Zone()}
		m.Buffers[0] = p.data
		m.OOB = s.pktinfo.write(m.OOB, p.route.local)
	}
	for rest := s.out[:len(packets)]; len(rest) > 0; {
		// An error is about the first datagram alone, so skip that one.
		n, _ := s.batches.WriteBatch(rest, 0)
		rest = rest[max(n, 1):]
	}
}

func (*batchSocket) batchSize() int { return datagramsPerCall }
