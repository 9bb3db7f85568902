package udp

import (
	"errors"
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

// newServerSockets returns c, and duplicates of it up to a count. Go lets only one goroutine write to a descriptor at a time.
func newServerSockets(c *net.UDPConn, mtu, count int) ([]socket, error) {
	sockets := []socket{newServerSocket(c, mtu)}
	for len(sockets) < count {
		copied, err := duplicate(c)
		if err != nil {
			for _, s := range sockets[1:] {
				err = errors.Join(err, s.Close())
			}
			return nil, err
		}
		sockets = append(sockets, newServerSocket(copied, mtu))
	}
	return sockets, nil
}

func duplicate(c *net.UDPConn) (*net.UDPConn, error) {
	file, err := c.File()
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // the result has a descriptor of its own
	copied, err := net.FilePacketConn(file)
	if err != nil {
		return nil, err
	}
	return copied.(*net.UDPConn), nil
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
