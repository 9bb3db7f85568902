//go:build !js

package gateway_test

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/internal/gateway"
	"github.com/oyako-net/oyako/replication/plain"
)

func TestAWebSocketJoinsABareServer(t *testing.T) {
	applicants := make(chan replication.Applicant, 1)
	srv, err := replication.NewServer(game, ecs.NewWorld(), &replication.ServerOptions{Admit: func(a replication.Applicant) (replication.Identity, error) {
		applicants <- a
		return replication.Identity{}, nil
	}})
	require.NoError(t, err)
	listener, err := plain.NewListener(game, &plain.Options{Origins: []string{"https://*.game.example"}})
	require.NoError(t, err)
	go srv.Run(t.Context(), listener) //nolint:errcheck // it ends with the test
	httpServer := httptest.NewServer(listener)
	defer httpServer.Close()
	dial := func(origin string) (*websocket.Conn, error) {
		ws, _, err := websocket.Dial(t.Context(), httpServer.URL, &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {origin}}}) //nolint:bodyclose // the library does
		return ws, err
	}
	_, err = dial("https://elsewhere.example")
	require.ErrorContains(t, err, "403")

	ws, err := dial("https://www.game.example")
	require.NoError(t, err)
	hello, _ := msgpack.Marshal(table{"type": "hello", "version": 1})
	require.NoError(t, ws.Write(t.Context(), websocket.MessageBinary, hello))
	_, frame, err := ws.Read(t.Context())
	require.NoError(t, err)
	assert.Contains(t, string(frame), "welcome")
	a := <-applicants
	assert.Equal(t, "plain websocket", a.Transport)
	assert.Contains(t, a.Remote, "127.0.0.1:")

	require.NoError(t, ws.Write(t.Context(), websocket.MessageBinary, make([]byte, gateway.MaxFrame+1)))
	for err == nil {
		_, _, err = ws.Read(t.Context())
	}
	assert.Equal(t, websocket.StatusMessageTooBig, websocket.CloseStatus(err))
}

func TestAFrameCutShortIsTheEndOfTheStream(t *testing.T) {
	listener, err := plain.NewListener(game, nil)
	require.NoError(t, err)
	httpServer := httptest.NewServer(listener)
	defer httpServer.Close()
	conn, err := net.Dial("tcp", httpServer.Listener.Addr().String())
	require.NoError(t, err)
	defer func() { _ = conn.Close() }()
	const upgrade = "GET / HTTP/1.1\r\nHost: game\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n" +
		"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
	const headerOfFiveBytes = "\x82\x85\x00\x00\x00\x00"
	_, err = io.WriteString(conn, upgrade)
	require.NoError(t, err)
	_, err = conn.Read(make([]byte, 1)) // before its answer, net/http would take the end for a cancelled request
	require.NoError(t, err)
	_, err = io.WriteString(conn, headerOfFiveBytes)
	require.NoError(t, err)
	require.NoError(t, conn.(*net.TCPConn).CloseWrite())
	answer, _ := io.ReadAll(conn)
	assert.Contains(t, string(answer), "the client's stream has ended")
}
