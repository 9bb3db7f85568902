//go:build !linux

package udp

import "net"

// newServerSockets returns c as the only socket, however many are wanted.
func newServerSockets(c *net.UDPConn, mtu, _ int) ([]socket, error) {
	return []socket{newPlainSocket(c, mtu)}, nil
}
