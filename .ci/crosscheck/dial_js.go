package main

import (
	"context"
	"syscall/js"

	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/websocket"
)

// dial connects to the host over a WebSocket.
func dial(ctx context.Context, _, websocketURL string) (transport.Conn, error) {
	// The transport listens for its page being hidden. Node has no page, and so lacks these functions.
	ignore := js.FuncOf(func(js.Value, []js.Value) any { return nil })
	js.Global().Set("addEventListener", ignore)
	js.Global().Set("removeEventListener", ignore)
	return websocket.Dial(ctx, websocketURL, &websocket.DialOptions{Timeout: timeout})
}
