//go:build !js

package websocket

import (
	"bytes"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"github.com/oyako-net/oyako/replication/internal/strictws"
	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/internal/webconn"
)

// nativeSocket is the socket outside a browser. It gives the library no deadlines: closing tcp ends its calls.
type nativeSocket struct {
	ws     *websocket.Conn
	tcp    net.Conn // under any TLS
	secure bool

	writing atomic.Int32 // calls of write under way
}

func dialBlocking(ctx context.Context, url string, rootCAs []byte, timeout time.Duration) (*blockingConn, error) {
	client, err := webconn.HTTPClient(rootCAs)
	if err != nil {
		return nil, err
	}
	return dialWith(ctx, client, url, timeout)
}

func dialWith(ctx context.Context, client *http.Client, url string, timeout time.Duration) (*blockingConn, error) {
	s := &nativeSocket{}
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(got httptrace.GotConnInfo) { s.setConn(got.Conn) },
	})
	strict := *client
	strict.Transport = strictws.Transport{RoundTripper: client.Transport}
	var err error
	s.ws, _, err = websocket.Dial(ctx, url, &websocket.DialOptions{HTTPClient: &strict, OnPingReceived: s.shouldPong}) //nolint:bodyclose // the library closes it
	if err != nil {
		return nil, err
	}
	c := newBlockingConn(s, s.tcp.RemoteAddr().String(), s.secure, timeout)
	c.sendsKeepAlives = true
	return c, nil
}

// setConn records the connection that is about to become a WebSocket, and limits its unsent bytes.
func (s *nativeSocket) setConn(conn net.Conn) {
	encrypted, secure := conn.(*tls.Conn)
	if secure {
		conn = encrypted.NetConn()
	}
	s.tcp, s.secure = conn, secure
	if tcp, ok := conn.(*net.TCPConn); ok {
		limitUnsent(tcp)
	}
}

func (s *nativeSocket) readLoop(handle func(text bool, message []byte)) error {
	s.ws.SetReadLimit(transport.DefaultMTU)
	var message bytes.Buffer
	for {
		kind, reader, err := s.ws.Reader(context.Background())
		if err != nil {
			return err
		}
		message.Reset()
		if _, err := message.ReadFrom(reader); err != nil {
			return err
		}
		handle(kind == websocket.MessageText, message.Bytes())
	}
}

func (s *nativeSocket) write(text bool, message []byte) {
	kind := websocket.MessageBinary
	if text {
		kind = websocket.MessageText
	}
	s.writing.Add(1)
	defer s.writing.Add(-1)
	_ = s.ws.Write(context.Background(), kind, message)
}

// shouldPong skips the pong while a message is being written, since that too shows that this side is alive.
// Behind a stalled write, the library would stop reading, and end the connection after 5 s whatever its timeout.
func (s *nativeSocket) shouldPong(context.Context, []byte) bool { return s.writing.Load() == 0 }

func (s *nativeSocket) close() { _ = s.ws.Close(websocket.StatusNormalClosure, "") }

func (s *nativeSocket) abort() {
	_ = s.tcp.Close()
	_ = s.ws.CloseNow()
}
