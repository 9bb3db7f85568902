package udp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/oyako-net/oyako/replication/transport"
)

// Refusals that [Dial] reports at once, since trying again cannot help.
var (
	// ErrServerKey says that the server proved a key other than [DialOptions.ServerKey].
	ErrServerKey = errors.New("the server's key is not the pinned one")
	// ErrVersion says that the server speaks another version of the UDP protocol.
	ErrVersion = errors.New("the server speaks another protocol version")
)

// closeWait is the longest that closing a dialled connection waits for its socket.
const closeWait = 20 * time.Millisecond

// Dial connects to the listener at addr, a "host:port". opts may be nil.
//
// It blocks until the handshake is done, ctx ends, or [DialOptions.Timeout] has
// passed, which matches [context.DeadlineExceeded]. Once Dial has returned, ctx no
// longer matters. Any number of goroutines may dial at once.
//
// Closing the connection hands its goodbye to the system first, so a program may
// exit right after. That waits for no reply, and never longer than 20 ms.
func Dial(ctx context.Context, addr string, opts *DialOptions) (transport.Conn, error) {
	c, err := dial(ctx, addr, opts)
	if err != nil {
		return nil, fmt.Errorf("udp: dial %s: %w", addr, err)
	}
	return c, nil
}

func dial(ctx context.Context, addr string, opts *DialOptions) (transport.Conn, error) {
	c, err := newClient(opts)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	servers, err := resolve(ctx, addr)
	if err != nil {
		return nil, err
	}
	// The socket is not connected, since that would tie it to the current local address.
	socket, err := net.ListenUDP("udp", localAddr(servers))
	if err != nil {
		return nil, err
	}
	return c.connect(ctx, newPlainSocket(socket, c.mtu), servers)
}

// connect runs the handshake. It takes over the socket, whatever the outcome.
func (c *client) connect(ctx context.Context, s socket, servers []netip.AddrPort) (transport.Conn, error) {
	c.start(time.Now(), servers)
	loop := startSocketLoop(c, startWriter(s, c.scheduler))
	select {
	case <-c.handshakeDone:
	case <-ctx.Done():
		c.failHandshake(ctx.Err())
	}
	if c.err != nil {
		loop.stop()
		<-loop.done
		return nil, c.err
	}
	return &dialedConn{c.conn, loop}, nil
}

// A dialedConn is a client's connection, which owns its socket and closes it too.
type dialedConn struct {
	*conn
	loop *socketLoop
}

func (c *dialedConn) Close(reason string) error {
	c.closeNow(reason)
	c.loop.stop()
	select {
	case <-c.loop.done:
	case <-time.After(closeWait):
	}
	return nil
}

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

// localAddr is where a client binds: nil for every address, or loopback if the server is
// there, which spares the player a firewall prompt.
func localAddr(servers []netip.AddrPort) *net.UDPAddr {
	switch ip := servers[0].Addr(); {
	case len(servers) > 1 || !ip.IsLoopback():
		return nil
	case ip.Is4():
		return &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}
	}
	return &net.UDPAddr{IP: net.IPv6loopback}
}
