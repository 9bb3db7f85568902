//go:build !linux

package udp

import "net"

func newServerSocket(c *net.UDPConn, mtu int) socket { return newPlainSocket(c, mtu) }
