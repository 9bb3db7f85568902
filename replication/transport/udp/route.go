package udp

import "net/netip"

// A route is the two ends of a datagram. IPv4 addresses are never in their IPv6 form.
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

// source is the block of addresses that one subscriber can be assumed to hold.
func (r route) source() netip.Prefix {
	ip := r.remote.Addr()
	return netip.PrefixFrom(ip, min(ip.BitLen(), 64)).Masked()
}

func unmap(a netip.AddrPort) netip.AddrPort { return netip.AddrPortFrom(a.Addr().Unmap(), a.Port()) }
