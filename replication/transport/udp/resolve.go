package udp

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
)

// maxServerAddresses is how many addresses a dial tries at once: one of each family.
const maxServerAddresses = 2

// resolve returns the preferred IPv4 and IPv6 addresses of a "host:port": at least one.
func resolve(ctx context.Context, addr string) ([]netip.AddrPort, error) {
	host, service, err := net.SplitHostPort(addr)
	if err != nil {
		return nil, err
	}
	port, err := net.DefaultResolver.LookupPort(ctx, "udp", service)
	if err != nil {
		return nil, err
	}
	if port == 0 {
		return nil, errors.New("no port: give the one that the server listens on")
	}
	ips, err := lookUp(ctx, host)
	if err != nil {
		return nil, err
	}
	var servers []netip.AddrPort
	for _, ip := range ips {
		server := unmap(netip.AddrPortFrom(ip, uint16(port)))
		sameFamily := func(s netip.AddrPort) bool { return s.Addr().Is4() == server.Addr().Is4() }
		if !slices.ContainsFunc(servers, sameFamily) {
			servers = append(servers, server)
		}
	}
	return servers, nil
}

func lookUp(ctx context.Context, host string) ([]netip.Addr, error) {
	ip, err := netip.ParseAddr(host)
	switch {
	case host == "" || ip.IsUnspecified():
		// As in package net, a listener's own wildcard address means this machine.
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}, nil
	case err == nil:
		return []netip.Addr{ip}, nil
	}
	return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
}

// localAddr is where a client binds: anywhere, unless loopback will do, which
// spares the player a firewall prompt.
func localAddr(servers []netip.AddrPort) *net.UDPAddr {
	switch ip := servers[0].Addr(); {
	case len(servers) > 1 || !ip.IsLoopback():
		return nil
	case ip.Is4():
		return &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}
	}
	return &net.UDPAddr{IP: net.IPv6loopback}
}
