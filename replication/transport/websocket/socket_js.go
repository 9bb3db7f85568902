package websocket

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall/js"
	"time"

	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/internal/webconn"
)

// drainPoll is how often a full socket is polled: no event says that it has drained.
const drainPoll = 4 * time.Millisecond

// browserSocket uses the browser's WebSocket directly. The library's wrapper
// hides bufferedAmount, and queues incoming messages without a limit.
type browserSocket struct {
	ws    js.Value
	alive context.Context // its cause is why the socket ended
	end   context.CancelCauseFunc
}

func dialBlocking(ctx context.Context, url string, _ []byte, timeout time.Duration) (*blockingConn, error) {
	url, err := webconn.ResolveURL(url)
	if err != nil {
		return nil, err
	}
	if rest, ok := strings.CutPrefix(url, "http"); ok {
		url = "ws" + rest
	}
	ws, err := webconn.NewObject("WebSocket", url)
	if err != nil {
		return nil, err
	}
	ws.Set("binaryType", "arraybuffer")

	s := &browserSocket{ws: ws}
	s.alive, s.end = context.WithCancelCause(context.Background())
	opened := make(chan struct{})
	webconn.On(s.alive, ws, "open", func(js.Value) { close(opened) })
	webconn.On(s.alive, ws, "close", func(event js.Value) { s.end(fmt.Errorf("socket closed with status %d", event.Get("code").Int())) })
	// A page in the back/forward cache would keep its socket, and answer pings.
	if js.Global().Get("addEventListener").Truthy() { // Node has no page
		webconn.On(s.alive, js.Global(), "pagehide", func(js.Value) { s.abort() })
	}

	select {
	case <-opened:
		host := js.Global().Get("URL").New(url).Get("host").String()
		return newBlockingConn(s, host, strings.HasPrefix(url, "wss:"), timeout), nil
	case <-s.alive.Done():
		return nil, errors.New("the server is unreachable or refused this page; the browser's console says which")
	case <-ctx.Done():
		s.abort()
		return nil, ctx.Err()
	}
}

// readLoop misses no message: it starts before Go returns from the open event to the browser.
func (s *browserSocket) readLoop(handle func(text bool, message []byte)) error {
	buffer := make([]byte, transport.DefaultMTU)
	webconn.On(s.alive, s.ws, "message", func(event js.Value) {
		data := event.Get("data")
		if data.Type() == js.TypeString {
			handle(true, []byte(data.String()))
		} else if message, ok := webconn.BytesFromJS(buffer, data); ok {
			handle(false, message)
		} else {
			s.end(fmt.Errorf("the server sent a message of more than %d bytes", len(buffer)))
		}
	})
	<-s.alive.Done()
	return context.Cause(s.alive)
}

func (s *browserSocket) write(text bool, message []byte) {
	if !s.open() { // sending would put an error on the console
		return
	}
	if text {
		s.ws.Call("send", string(message))
	} else {
		s.ws.Call("send", webconn.BytesToJS(message))
	}
	for s.open() && s.ws.Get("bufferedAmount").Int() > maxUnsent {
		time.Sleep(drainPoll)
	}
}

func (s *browserSocket) open() bool { return s.ws.Get("readyState").Equal(s.ws.Get("OPEN")) }

func (s *browserSocket) close() {
	s.ws.Call("close")
	<-s.alive.Done()
}

func (s *browserSocket) abort() {
	s.ws.Call("close")
	s.end(transport.ErrClosed)
}
