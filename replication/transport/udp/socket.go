package udp

import (
	"net"
	"time"
)

// A socket moves batches of datagrams. One goroutine reads and one writes.
type socket interface {
	// read waits for at least one datagram. They are valid until the next read.
	read() ([]packet, error)
	// write sends up to batchSize datagrams. One that the system refuses is lost, like any other.
	write([]packet)
	batchSize() int
	SetWriteDeadline(time.Time) error
	Close() error
}

// A plainSocket makes one system call for each datagram, and allocates nothing.
type plainSocket struct {
	*net.UDPConn
	buffer   []byte
	received [1]packet
}

func newPlainSocket(c *net.UDPConn, mtu int) *plainSocket {
	return &plainSocket{UDPConn: c, buffer: make([]byte, mtu)}
}

func (s *plainSocket) read() ([]packet, error) {
	n, from, err := s.ReadFromUDPAddrPort(s.buffer)
	if err != nil {
		return nil, err
	}
	s.received[0] = packet{route{remote: unmap(from)}, s.buffer[:n]}
	return s.received[:], nil
}

func (s *plainSocket) write(packets []packet) {
	for _, p := range packets {
		_, _ = s.WriteToUDPAddrPort(p.data, p.route.remote)
	}
}

func (*plainSocket) batchSize() int { return 1 }
