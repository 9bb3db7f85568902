//go:build !js

package main

import (
	"context"

	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/udp"
)

func dial(ctx context.Context) (transport.Conn, error) {
	return udp.Dial(ctx, *udpAt, &udp.DialOptions{Timeout: timeout})
}
