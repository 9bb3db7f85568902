//go:build !js

package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"connectrpc.com/connect"
	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/oyako-net/oyako/replication/lobby/lobbypb"
)

func TestAStalledBodyTimesOutWhileLongRequestsGoOn(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for the server's timeout")
	}
	server := start(t, "-addr 127.0.0.1:0 -open=false -bots=false")
	url := server.waitForLine(`http://\S+`)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	h2c := &http.Transport{Protocols: new(http.Protocols)}
	h2c.Protocols.SetUnencryptedHTTP2(true)
	defer h2c.CloseIdleConnections()
	http2 := &http.Client{Transport: h2c}
	lobby := lobbypb.NewLobbyClient(http2, url, connect.WithGRPC())

	// These begin before the stalled requests, so the timeout has passed for them too when those end.
	streamed := playOverGRPC(ctx, t, lobby)
	socketed := playOverWebSocket(ctx, t, lobby, url)
	downloads := []io.Reader{beginDownload(ctx, t, http.DefaultClient, url), beginDownload(ctx, t, http2, url)}

	toLobby := stallOverHTTP1(ctx, t, url, lobbypb.LobbyQuickMatchProcedure)
	toPage := stallOverHTTP1(ctx, t, url, "/") // whose handler reads no body
	body, _ := io.Pipe()
	context.AfterFunc(ctx, func() { _ = body.Close() })
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url+lobbypb.LobbyQuickMatchProcedure, body)
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := http2.Do(request)
	require.NoError(t, err, "the server answers over HTTP/2")
	assert.NotEqual(t, http.StatusOK, response.StatusCode)
	assert.NoError(t, response.Body.Close())
	for _, conn := range []net.Conn{toLobby, toPage} {
		_, err := io.Copy(io.Discard, conn)
		assert.NoError(t, err, "the server hangs up over HTTP/1")
	}

	for _, download := range downloads {
		_, err := io.Copy(io.Discard, download)
		assert.NoError(t, err)
	}
	server.interrupt()
	assert.Contains(t, <-streamed, "shut down")
	assert.Contains(t, <-socketed, "shut down")
}

// stallOverHTTP1 sends a request whose body never comes.
func stallOverHTTP1(ctx context.Context, t *testing.T, url, path string) net.Conn {
	conn, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
	require.NoError(t, err)
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	_, err = fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: 100\r\n\r\n", path)
	require.NoError(t, err)
	return conn
}

// beginDownload asks for the wasm client, which is larger than the buffers on its way.
func beginDownload(ctx context.Context, t *testing.T, client *http.Client, url string) io.Reader {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url+"/client.wasm", nil)
	require.NoError(t, err)
	request.Header.Set("Accept-Encoding", "identity")
	response, err := client.Do(request)
	require.NoError(t, err)
	t.Cleanup(func() { _ = response.Body.Close() })
	require.Equal(t, http.StatusOK, response.StatusCode)
	return response.Body
}

func playOverGRPC(ctx context.Context, t *testing.T, lobby lobbypb.LobbyClient) <-chan string {
	stream, err := lobby.Play(ctx)
	require.NoError(t, err)
	send := func(frame []byte) error { return stream.Send(&lobbypb.Frame{Data: frame}) }
	return playUntilEnd(ctx, t, lobby, send, func() ([]byte, error) {
		frame, err := stream.Receive()
		return frame.GetData(), err
	})
}

func playOverWebSocket(ctx context.Context, t *testing.T, lobby lobbypb.LobbyClient, url string) <-chan string {
	socket, _, err := websocket.Dial(ctx, url+"/"+lobbypb.LobbyName+"/Socket", nil) //nolint:bodyclose // the body is the socket
	require.NoError(t, err)
	t.Cleanup(func() { _ = socket.CloseNow() })
	socket.SetReadLimit(-1)
	send := func(frame []byte) error { return socket.Write(ctx, websocket.MessageBinary, frame) }
	return playUntilEnd(ctx, t, lobby, send, func() ([]byte, error) {
		_, frame, err := socket.Read(ctx)
		return frame, err
	})
}

// playUntilEnd joins the arena by the open protocol. The channel yields the goodbye's reason, or the error that came first.
func playUntilEnd(ctx context.Context, t *testing.T, lobby lobbypb.LobbyClient, send func([]byte) error, receive func() ([]byte, error)) <-chan string {
	ticket, err := lobby.QuickMatch(ctx, &lobbypb.QuickMatchRequest{Game: "arena", Name: "Patient"})
	require.NoError(t, err)
	hello, err := msgpack.Marshal(map[string]any{"type": "hello", "version": 1, "token": ticket.Token})
	require.NoError(t, err)
	require.NoError(t, send(hello))

	ended := make(chan string, 1)
	go func() {
		for {
			var events []struct {
				Reason string `msgpack:"reason"`
			}
			frame, err := receive()
			if err == nil {
				err = msgpack.Unmarshal(frame, &events)
			}
			if err != nil {
				ended <- err.Error()
				return
			}
			if len(events) > 0 && events[len(events)-1].Reason != "" {
				ended <- events[len(events)-1].Reason
				return
			}
		}
	}()
	return ended
}
