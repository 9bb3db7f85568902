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

	"github.com/oyako-net/oyako/replication/internal/beneath"
	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/internal/link"
)

// nativeSocket passes the library no deadlines: closing tcp is what ends its calls.
type nativeSocket struct {
	ws     *websocket.Conn
	tcp    net.Conn // beneath any TLS
	secure bool

	writing atomic.Int32 // calls of write under way
}

func dialWire(ctx context.Context, url string, rootCAs []byte, timeout time.Duration) (*wire, error) {
	client, err := link.HTTPClient(rootCAs)
	if err != nil {
		return nil, err
	}
	return dialWith(ctx, client, url, timeout)
}

func dialWith(ctx context.Context, client *http.Client, url string, timeout time.Duration) (*wire, error) {
	s := &nativeSocket{}
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(got httptrace.GotConnInfo) { s.adopt(got.Conn) },
	})
	strict := *client
	strict.Transport = beneath.Transport{RoundTripper: client.Transport}
	var err error
	s.ws, _, err = websocket.Dial(ctx, url, &websocket.DialOptions{HTTPClient: &strict, OnPingReceived: s.mayPong}) //nolint:bodyclose // the library closes it
	if err != nil {
		return nil, err
	}
	w := newWire(s, s.tcp.RemoteAddr().String(), s.secure, timeout)
	w.speaks = true
	return w, nil
}

// adopt takes the connection that is about to become a WebSocket.
func (s *nativeSocket) adopt(conn net.Conn) {
	encrypted, secure := conn.(*tls.Conn)
	if secure {
		conn = encrypted.NetConn()
	}
	s.tcp, s.secure = conn, secure
	if tcp, ok := conn.(*net.TCPConn); ok {
		limitUnsent(tcp)
	}
}

func (s *nativeSocket) run(handle func(text bool, message []byte)) error {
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

// mayPong lets a message that is on its way stand for the pong. Behind a stalled one, the
// library would stop reading, and end the connection after 5 s whatever its timeout.
func (s *nativeSocket) mayPong(context.Context, []byte) bool { return s.writing.Load() == 0 }

func (s *nativeSocket) close() { _ = s.ws.Close(websocket.StatusNormalClosure, "") }

func (s *nativeSocket) abort() {
	_ = s.tcp.Close()
	_ = s.ws.CloseNow()
}
