//go:build !js

package websocket

import (
	"bytes"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/internal/conntest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestContract(t *testing.T) {
	conntest.Contract(t, func(t *testing.T, backlog int) conntest.Network {
		return listenOnPipes(t, &ListenOptions{Backlog: backlog}).Network
	})
}

// dialPage connects as a browser does: a bare WebSocket that names its page's origin.
func (p *pipes) dialPage(t *testing.T, page string) (*websocket.Conn, error) {
	ws, _, err := websocket.Dial(t.Context(), pipeURL, &websocket.DialOptions{ //nolint:bodyclose // the library closes it
		HTTPClient: p.client,
		HTTPHeader: http.Header{"Origin": {page}},
	})
	if err == nil {
		t.Cleanup(func() { _ = ws.CloseNow() })
	}
	return ws, err
}

func connectPage(t *testing.T) (page *websocket.Conn, server transport.Conn) {
	p := listenOnPipes(t, nil)
	page, err := p.dialPage(t, "http://game.example")
	require.NoError(t, err)
	return page, conntest.Accept(t, p)
}

func TestOrigins(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := listenOnPipes(t, &ListenOptions{Origins: []string{"https://portal.example"}})
		_, err := p.dialPage(t, "https://portal.example")
		assert.NoError(t, err)
		_, err = p.dialPage(t, "https://stranger.example")
		assert.ErrorContains(t, err, "403")
	})
}

func TestHiddenTabStaysConnected(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		page, server := connectPage(t)
		go func() { // answers pings, and says nothing itself
			for err := error(nil); err == nil; {
				_, _, err = page.Read(t.Context())
			}
		}()
		time.Sleep(10 * time.Minute)
		_, err := server.Receive()
		assert.NoError(t, err)
	})
}

func TestStalledSocketSkipsWhatWentStale(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		page, server := connectPage(t)
		for frame := range byte(40) {
			time.Sleep(20 * time.Millisecond)
			require.NoError(t, server.Send([]byte{frame}))
		}
		var frames []byte
		for range 4 {
			_, message, err := page.Read(t.Context())
			require.NoError(t, err)
			frames = append(frames, message...)
		}
		assert.Equal(t, []byte{0, 37, 38, 39}, frames, "the one being written, then the last 50 ms")
	})
}

func TestLongQueueGivesWayToTheGoodbye(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		page, server := connectPage(t)
		for range 100 {
			require.NoError(t, server.Send([]byte("state")))
		}
		require.NoError(t, server.Close("kicked"))
		for message := []byte{}; string(message) != "bye:kicked"; {
			time.Sleep(100 * time.Millisecond)
			var err error
			_, message, err = page.Read(t.Context())
			require.NoError(t, err)
		}
	})
}

func TestOversizedMessageEndsTheConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		page, server := connectPage(t)
		page.CloseRead(t.Context())
		_ = page.Write(t.Context(), websocket.MessageBinary, make([]byte, 1<<20)) // may be cut short
		last, err := conntest.AwaitEnd(t, server)
		assert.Empty(t, last)
		assert.ErrorIs(t, err, websocket.ErrMessageTooBig)
	})
}

func TestClosedTabIsNoGoodbye(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		page, server := connectPage(t)
		require.NoError(t, page.Close(websocket.StatusGoingAway, ""))
		_, err := conntest.AwaitEnd(t, server)
		assert.NotErrorAs(t, err, new(*transport.GoodbyeError))
	})
}

func TestFailedUpgradeFreesItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := listenOnPipes(t, &ListenOptions{Backlog: 1})
		response := httptest.NewRecorder()
		p.Listener.(*Listener).ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/", nil))
		assert.Equal(t, http.StatusUpgradeRequired, response.Code)
		_, err := p.Dial()
		assert.NoError(t, err)
	})
}

func TestOverTLSOnLoopback(t *testing.T) {
	l, err := NewListener(nil)
	require.NoError(t, err)
	site := httptest.NewTLSServer(l)
	defer site.Close()
	defer func() { assert.NoError(t, l.Close()) }()

	_, err = Dial(t.Context(), site.URL, &DialOptions{RootCAs: []byte("not PEM")})
	require.ErrorContains(t, err, "RootCAs")
	roots := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: site.Certificate().Raw})
	client, err := Dial(t.Context(), site.URL, &DialOptions{RootCAs: roots})
	require.NoError(t, err)
	server := conntest.Accept(t, l)

	conntest.Deliver(t, client, server, []byte("up"))
	conntest.Deliver(t, server, client, []byte("down"))
	want := transport.Info{Transport: "websocket", Remote: site.Listener.Addr().String(), MaxPayload: 1170, Overhead: 82}
	assert.Equal(t, want, client.Info())
	require.NoError(t, server.Close("kicked"))
	assert.Equal(t, "kicked", conntest.AwaitGoodbye(t, client))
}

// scriptedSocket is a socket that receives one message and then a datagram.
type scriptedSocket struct {
	socket
	text    bool
	message []byte
}

func (s scriptedSocket) readLoop(handle func(bool, []byte)) error {
	handle(s.text, s.message)
	handle(false, []byte("next"))
	return io.EOF
}

func FuzzMessage(f *testing.F) {
	f.Add(false, []byte("bye:a datagram"))
	f.Add(true, []byte("bye:kicked"))
	f.Add(true, []byte{})
	f.Fuzz(func(t *testing.T, text bool, message []byte) {
		var delivered []string
		err := newBlockingConn(scriptedSocket{text: text, message: message}, "", false, time.Hour).ReadLoop(func(datagram []byte) {
			delivered = append(delivered, string(datagram))
		})
		switch {
		case !text:
			assert.Equal(t, []string{string(message), "next"}, delivered)
		case bytes.HasPrefix(message, []byte("bye:")):
			var goodbye *transport.GoodbyeError
			require.ErrorAs(t, err, &goodbye)
			assert.LessOrEqual(t, len(goodbye.Reason), transport.MaxReason)
			assert.Empty(t, delivered)
		default:
			assert.Equal(t, []string{"next"}, delivered)
		}
	})
}
