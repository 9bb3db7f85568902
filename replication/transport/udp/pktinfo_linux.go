package udp

import (
	"bytes"
	"net"
	"net/netip"

	"golang.org/x/net/ipv4"
	"golang.org/x/net/ipv6"
	"golang.org/x/sys/unix"
)

// pktinfo reads and writes the control message that names a datagram's local
// address. Without it, a socket bound to every address replies from the host's
// preferred one, and a client that dialled another loses the reply at its NAT.
// The zero value names no address.
type pktinfo struct {
	blank        []byte // the message, with no address or interface in it
	offset, size int    // of the address in blank, in bytes
}

// enablePktinfo returns the zero value if c has only one address, or the system cannot tell.
func enablePktinfo(c *net.UDPConn) pktinfo {
	switch c.LocalAddr().(*net.UDPAddr).AddrPort().Addr() {
	case netip.IPv6Unspecified():
		if ipv6.NewPacketConn(c).SetControlMessage(ipv6.FlagDst, true) == nil {
			return pktinfo{unix.PktInfo6(&unix.Inet6Pktinfo{}), unix.CmsgLen(0), net.IPv6len}
		}
	case netip.IPv4Unspecified():
		if ipv4.NewPacketConn(c).SetControlMessage(ipv4.FlagDst, true) == nil {
			const interfaceIndexSize = 4
			return pktinfo{unix.PktInfo4(&unix.Inet4Pktinfo{}), unix.CmsgLen(interfaceIndexSize), net.IPv4len}
		}
	}
	return pktinfo{}
}

func (p pktinfo) parse(message []byte) netip.Addr {
	if p.blank == nil || len(message) < p.offset+p.size || !bytes.HasPrefix(message, p.blank[:unix.CmsgLen(0)]) {
		return netip.Addr{}
	}
	local, _ := netip.AddrFromSlice(message[p.offset:][:p.size])
	return local.Unmap()
}

// write builds the message in buffer, from its start. It is empty if local is zero.
func (p pktinfo) write(buffer []byte, local netip.Addr) []byte {
	if !local.IsValid() {
		return buffer[:0]
	}
	ip := local.As16()
	buffer = append(buffer[:0], p.blank...)
	copy(buffer[p.offset:], ip[len(ip)-p.size:])
	return buffer
}
