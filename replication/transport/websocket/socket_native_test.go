//go:build !js

package websocket

import (
	"bufio"
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/replication/internal/strictws"
	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/internal/conntest"
	"github.com/oyako-net/oyako/replication/transport/internal/webconn"
)

// dialBare connects a client to the library's own server, whose socket the test holds.
func dialBare(t *testing.T) (client transport.Conn, server *nativeSocket) {
	accepted := make(chan *nativeSocket, 1)
	p := servePipes(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s := new(nativeSocket)
		s.ws, _ = websocket.Accept(strictws.ResponseWriter(w, s.setConn), r, nil)
		accepted <- s
	}))
	w, err := dialWith(t.Context(), p.client, pipeURL, webconn.DefaultTimeout)
	require.NoError(t, err)
	server = <-accepted
	t.Cleanup(server.abort)
	return webconn.NewConn(w), server
}

func TestAMessageCutShortIsNotDelivered(t *testing.T) {
	const whole, first, masked = 0x82, 0x02, 0x80
	cutShort := func(t *testing.T, from net.Conn, to transport.Conn, frame []byte) {
		_, err := from.Write(frame)
		require.NoError(t, err)
		require.NoError(t, from.Close())
		last, _ := conntest.AwaitEnd(t, to)
		assert.Empty(t, last)
	}
	for name, c := range map[string]struct{ head, length byte }{"after its header": {whole, 5}, "after a fragment": {first, 0}} {
		t.Run(name+"/up", func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := listenOnPipes(t, nil)
				w, err := dialWith(t.Context(), p.client, pipeURL, webconn.DefaultTimeout)
				require.NoError(t, err)
				defer w.Abort()
				cutShort(t, w.socket.(*nativeSocket).tcp, conntest.Accept(t, p), []byte{c.head, masked | c.length, 0, 0, 0, 0})
			})
		})
		t.Run(name+"/down", func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client, server := dialBare(t)
				cutShort(t, server.tcp, client, []byte{c.head, c.length})
			})
		})
	}
}

func TestAPingDuringAStallDoesNotShortenTheTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, server := dialBare(t)
		require.NoError(t, client.Send([]byte("stalled")))
		synctest.Wait()
		go func() { _ = server.ws.Ping(context.Background()) }()
		time.Sleep(webconn.DefaultTimeout - time.Second)
		_, err := client.Receive()
		assert.NoError(t, err)
	})
}

// lazyWriter holds a status back until it is told to send it.
type lazyWriter struct {
	http.ResponseWriter
	status int
}

func (w *lazyWriter) WriteHeader(status int) { w.status = status }
func (w *lazyWriter) WriteHeaderNow()        { w.ResponseWriter.WriteHeader(w.status) }

func (w *lazyWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return http.NewResponseController(w.ResponseWriter).Hijack()
}

type unwrapper struct{ http.ResponseWriter }

func (w unwrapper) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func TestBehindMiddleware(t *testing.T) {
	dial := func(wrap func(http.ResponseWriter) http.ResponseWriter) error {
		l, err := NewListener(nil)
		require.NoError(t, err)
		site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { l.ServeHTTP(wrap(w), r) }))
		defer site.Close()
		defer func() { assert.NoError(t, l.Close()) }()
		_, err = Dial(t.Context(), site.URL, &DialOptions{Timeout: conntest.WaitLimit})
		return err
	}
	assert.NoError(t, dial(func(w http.ResponseWriter) http.ResponseWriter { return &lazyWriter{ResponseWriter: w} }))
	assert.NoError(t, dial(func(w http.ResponseWriter) http.ResponseWriter { return unwrapper{w} }))
	assert.ErrorContains(t, dial(func(w http.ResponseWriter) http.ResponseWriter { return struct{ http.ResponseWriter }{w} }), "501")
}
