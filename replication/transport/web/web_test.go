//go:build !js

package web

import (
	"encoding/pem"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/oyako-net/oyako/replication/transport/internal/conntest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func listen(t *testing.T, opts *ListenOptions) *Listener {
	l, err := Listen("127.0.0.1:0", opts)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, l.Close()) })
	return l
}

func serve(t *testing.T, handler http.Handler) string {
	site := httptest.NewServer(handler)
	t.Cleanup(site.Close)
	return site.URL
}

// behindFirewall sends WebTransport clients to a socket that never answers.
func behindFirewall(t *testing.T) *ListenOptions {
	hole, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = hole.Close() })
	return &ListenOptions{PublicAddr: hole.LocalAddr().String()}
}

// exchange dials, exchanges datagrams and a goodbye, and returns the transport that it got.
func exchange(t *testing.T, l *Listener, url string, opts *DialOptions) string {
	client, err := Dial(t.Context(), url, opts)
	require.NoError(t, err)
	server := conntest.Accept(t, l)
	conntest.Deliver(t, client, server, []byte("up"))
	conntest.Deliver(t, server, client, []byte("down"))
	require.NoError(t, server.Close("game over"))
	assert.Equal(t, "game over", conntest.AwaitGoodbye(t, client))
	assert.Equal(t, server.Info().Transport, client.Info().Transport)
	return client.Info().Transport
}

func TestPrefersWebTransportUnlessForced(t *testing.T) {
	l := listen(t, nil)
	url := serve(t, l)
	assert.Equal(t, WebTransport, exchange(t, l, url, &DialOptions{HeadStart: time.Hour}))
	assert.Equal(t, WebTransport, exchange(t, l, url, &DialOptions{Transport: WebTransport}))
	assert.Equal(t, WebSocket, exchange(t, l, url, &DialOptions{Transport: WebSocket}))
}

func TestFallsBackWhenUDPIsBlocked(t *testing.T) {
	l := listen(t, behindFirewall(t))
	assert.Equal(t, WebSocket, exchange(t, l, serve(t, l), nil))
}

func TestFallsBackWhenTheServerHasOnlyWebSocket(t *testing.T) {
	l := listen(t, nil)
	assert.Equal(t, WebSocket, exchange(t, l, serve(t, l.webSocket), &DialOptions{HeadStart: time.Hour}))
}

func TestSuppliedCertificate(t *testing.T) {
	mux := http.NewServeMux()
	site := httptest.NewTLSServer(mux)
	defer site.Close()
	l := listen(t, &ListenOptions{TLS: site.TLS})
	mux.Handle("/", l)

	roots := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: site.Certificate().Raw})
	assert.Empty(t, l.webTransport.CertificateHashes())
	assert.Equal(t, WebTransport, exchange(t, l, site.URL, &DialOptions{Transport: WebTransport, RootCAs: roots}))
}

func TestOffer(t *testing.T) {
	l := listen(t, &ListenOptions{Origins: []string{"https://portal.example"}})
	ask := func(url, page string) *httptest.ResponseRecorder {
		r, w := httptest.NewRequest(http.MethodGet, url, nil), httptest.NewRecorder()
		r.Header.Set("Origin", page)
		l.ServeHTTP(w, r)
		return w
	}
	port := strconv.Itoa(l.Addr().(*net.UDPAddr).Port)
	for asked, offered := range map[string]string{
		"https://game.example/play": "https://game.example:" + port,
		"http://[2001:db8::1]:8080": "https://[2001:db8::1]:" + port,
		"http://localhost:8080":     "https://127.0.0.1:" + port,
	} {
		answer := ask(asked, "https://portal.example")
		assert.Equal(t, "https://portal.example", answer.Header().Get("Access-Control-Allow-Origin"))
		target, hashes, err := parseDiscovery(answer.Body.Bytes())
		require.NoError(t, err)
		assert.Equal(t, offered, target)
		assert.Len(t, hashes, 2)
	}
	assert.Equal(t, http.StatusForbidden, ask("https://game.example", "https://stranger.example").Code)
}

func TestMistakesAreNamed(t *testing.T) {
	_, err := Listen("127.0.0.1:0", &ListenOptions{PublicAddr: "https://game.example:4433"})
	assert.ErrorContains(t, err, "PublicAddr")
	_, err = Listen("127.0.0.1:0", &ListenOptions{Origins: []string{"game.example"}})
	assert.ErrorContains(t, err, "is not an origin")
	_, err = Listen("127.0.0.1:0", &ListenOptions{Timeout: time.Second})
	assert.ErrorContains(t, err, "timeout is 1s")
	_, err = Listen("127.0.0.1:0", &ListenOptions{Backlog: -1})
	assert.ErrorContains(t, err, "backlog is -1")

	url := serve(t, http.NotFoundHandler())
	_, err = Dial(t.Context(), url, &DialOptions{Timeout: time.Second})
	assert.ErrorContains(t, err, "timeout is 1s")
	_, err = Dial(t.Context(), url, &DialOptions{HeadStart: -time.Second})
	assert.ErrorContains(t, err, "HeadStart is -1s")
	_, err = Dial(t.Context(), url, &DialOptions{Transport: "udp"})
	assert.ErrorContains(t, err, `no transport is called "udp"`)
	_, err = Dial(t.Context(), url, nil)
	assert.ErrorContains(t, err, "where WebTransport is: status 404")
	assert.ErrorContains(t, err, "websocket: dial")
}

func TestARedirectIsNotFollowed(t *testing.T) {
	_, err := Dial(t.Context(), serve(t, http.RedirectHandler("/", http.StatusFound)), nil)
	assert.ErrorContains(t, err, "where WebTransport is: status 302")
	assert.ErrorContains(t, err, "but got 302")
}

func FuzzParseOffer(f *testing.F) {
	f.Add([]byte(`{"url":"https://game.example:4433","hashes":["AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="]}`))
	f.Add([]byte(`{"url":"https://game.example","hashes":["AAAA",null]}`))
	f.Add([]byte(`<!doctype html>`))
	f.Fuzz(func(t *testing.T, body []byte) {
		target, hashes, err := parseDiscovery(body)
		if err != nil {
			assert.ErrorIs(t, err, errBadDiscovery)
			return
		}
		assert.Regexp(t, "^https://", target)
		assert.Less(t, 32*len(hashes), len(body))
	})
}
