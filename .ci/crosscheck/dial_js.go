package main

import (
	"context"

	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/websocket"
)

// dial connects to the host over a WebSocket.
func dial(ctx context.Context, _, websocketURL string) (transport.Conn, error) {
	return websocket.Dial(ctx, websocketURL, &websocket.DialOptions{Timeout: timeout})
}
