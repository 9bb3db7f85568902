//go:build !linux && !darwin && !js

package websocket

import "net"

// limitUnsent shrinks the send buffer. That also holds the bytes in flight, so
// it keeps room for 1 Mbit/s at a round trip of 200 ms.
func limitUnsent(conn *net.TCPConn) {
	_ = conn.SetWriteBuffer(maxUnsent + 25_000)
}
