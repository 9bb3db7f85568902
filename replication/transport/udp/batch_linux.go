package udp

import (
	"net"

	"golang.org/x/net/ipv4"
)

// datagramsPerCall is the most that one system call moves.
const datagramsPerCall = 64

// A batchSocket uses recvmmsg and sendmmsg.
type batchSocket struct {
	*net.UDPConn
	batches *ipv4.PacketConn // its batch calls serve IPv6 as well
	pktinfo pktinfo

	reader *batchReader

	// These belong to the writer.
	out [datagramsPerCall]ipv4.Message
}

func newServerSocket(c *net.UDPConn, mtu int) socket {
	s := &batchSocket{UDPConn: c, batches: ipv4.NewPacketConn(c), pktinfo: enablePktinfo(c)}
	s.reader = newBatchReader(c, mtu, s.pktinfo)
	for i := range datagramsPerCall {
		s.out[i] = ipv4.Message{Buffers: make([][]byte, 1), Addr: new(net.UDPAddr)}
	}
	return s
}

func (s *batchSocket) read() ([]packet, error) { return s.reader.read() }

func (s *batchSocket) write(packets []packet) {
	for i, p := range packets {
		m, remote := &s.out[i], p.route.remote
		to, ip := m.Addr.(*net.UDPAddr), remote.Addr().As16()
		*to = net.UDPAddr{IP: append(to.IP[:0], ip[:]...), Port: int(remote.Port()), Zone: remote.Addr().Zone()}
		m.Buffers[0], m.OOB = p.data, s.pktinfo.write(m.OOB, p.route.local)
	}
	for rest := s.out[:len(packets)]; len(rest) > 0; {
		// An error is about the first datagram alone, so skip that one.
		n, _ := s.batches.WriteBatch(rest, 0)
		rest = rest[max(n, 1):]
	}
}

func (*batchSocket) batchSize() int { return datagramsPerCall }
