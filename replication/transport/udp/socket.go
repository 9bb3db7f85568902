package udp

import (
	"net"
	"net/netip"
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

// A plainSocket is the portable socket. It makes one system call for each datagram, and allocates nothing.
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
	// This call does not report the local address, so the system chooses the one that replies come from.
	s.received[0] = packet{route{remote: unmap(from), local: netip.Addr{}}, s.buffer[:n]}
	return s.received[:], nil
}

func (s *plainSocket) write(packets []packet) {
	for _, p := range packets {
		_, _ = s.WriteToUDPAddrPort(p.data, p.route.remote)
	}
}

func (*plainSocket) batchSize() int { return 1 }

// A route is a datagram's remote and local address. IPv4 addresses are never in their IPv6 form.
type route struct {
	remote netip.AddrPort
	local  netip.Addr // zero if the system is to choose
}

// A packet is a datagram on its way to or from a socket.
type packet struct {
	route route
	data  []byte
}

// headerBytes is what IP and UDP add to each datagram.
func (r route) headerBytes() int {
	if r.remote.Addr().Is4() {
		return 20 + 8
	}
	return 40 + 8
}

// subnet is the block of addresses that one subscriber can be assumed to hold.
func (r route) subnet() netip.Prefix {
	ip := r.remote.Addr()
	return netip.PrefixFrom(ip, min(ip.BitLen(), 64)).Masked()
}

func unmap(a netip.AddrPort) netip.AddrPort { return netip.AddrPortFrom(a.Addr().Unmap(), a.Port()) }
