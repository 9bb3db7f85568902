//go:build !js

package main

import (
	"context"

	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/udp"
)

// dial connects to the host over UDP.
func dial(ctx context.Context, udpAddress, _ string) (transport.Conn, error) {
	return udp.Dial(ctx, udpAddress, &udp.DialOptions{Timeout: timeout})
}
