package link

import "net/netip"

// IPHeader is the size in bytes of the IP header on packets to an "ip:port"
// address. Any other address counts as IPv4.
func IPHeader(address string) int {
	if parsed, err := netip.ParseAddrPort(address); err == nil && parsed.Addr().Unmap().Is6() {
		return 40
	}
	return 20
}
