//go:build !js

package webtransport

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/webtransport-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/internal/conntest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestContract(t *testing.T) {
	conntest.Contract(t, func(t *testing.T, backlog int) conntest.Network {
		return listenOnPath(t, &ListenOptions{Backlog: backlog}).Network
	})
}

// dialPage connects as a browser does: a bare session that names its page's origin.
func (p *path) dialPage(t *testing.T, page string) (*webtransport.Session, error) {
	return p.dialPageWithLimits(t, page, nil)
}

func (p *path) dialPageWithLimits(t *testing.T, page string, limits *webtransport.Config) (*webtransport.Session, error) {
	dialer := webtransport.Transport{
		Config:   limits,
		DialAddr: func(context.Context, string, *tls.Config, *quic.Config) (*quic.Conn, error) { return p.dialBare(t) },
	}
	_, session, err := dialer.Dial(t.Context(), pathURL, http.Header{"Origin": {page}}) //nolint:bodyclose // the body is the session
	return session, err
}

func TestOrigins(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := listenOnPath(t, &ListenOptions{Origins: []string{"https://portal.example"}})
		for _, page := range []string{"https://game.example", "https://portal.example"} {
			_, err := p.dialPage(t, page)
			assert.NoError(t, err, page)
		}
		_, err := p.dialPage(t, "https://stranger.example")
		assert.ErrorContains(t, err, "403")
	})
}

func TestClosedTabIsNoGoodbye(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := listenOnPath(t, nil)
		page, err := p.dialPage(t, "https://game.example")
		require.NoError(t, err)
		server := conntest.Accept(t, p)
		require.NoError(t, page.CloseWithError(0, ""))
		_, err = conntest.AwaitEnd(t, server)
		assert.NotErrorAs(t, err, new(*transport.GoodbyeError))
	})
}

func TestAPageGetsTheReasonAsAStreamAndThenAsTheCloseMessage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := listenOnPath(t, nil)
		page, err := p.dialPage(t, "https://game.example")
		require.NoError(t, err)
		require.NoError(t, conntest.Accept(t, p).Close("kicked"))

		stream, err := page.AcceptUniStream(t.Context())
		require.NoError(t, err)
		reason, err := io.ReadAll(stream)
		require.NoError(t, err)
		assert.Equal(t, "kicked", string(reason))
		_, err = page.AcceptUniStream(t.Context())
		assert.Equal(t, &webtransport.SessionError{Remote: true, ErrorCode: goodbyeCode, Message: "kicked"}, err)
	})
}

func TestGoodbyeOutlastsABurstOfLoss(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := listenOnPath(t, nil)
		client, server := p.Connect(t)
		p.lose(1)
		require.NoError(t, server.Close("kicked"))
		time.Sleep(2 * latency)
		p.lose(0)
		assert.Equal(t, "kicked", conntest.AwaitGoodbye(t, client))
	})
}

func TestConnectionsWithoutASessionAreCappedAndExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const timeout, placesLeft = 5 * time.Second, 3
		p := listenOnPath(t, &ListenOptions{Timeout: timeout})
		client, server := p.Connect(t)
		p.listener.pending.count.Add(maxHandshakes - placesLeft)
		for range placesLeft {
			_, err := p.dialBare(t)
			require.NoError(t, err)
		}
		_, err := p.Dial()
		require.ErrorContains(t, err, "CONNECTION_REFUSED")
		conntest.Deliver(t, client, server, []byte("still playing"))

		time.Sleep(timeout)
		_, err = p.Dial()
		assert.NoError(t, err)
	})
}

func TestDialingOutlastsSilenceUpToItsTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := listenOnPath(t, nil)
		p.lose(1)
		time.AfterFunc(8*time.Second, func() { p.lose(0) })
		_, err := p.dial(t, &DialOptions{CertificateHashes: p.listener.CertificateHashes(), Timeout: time.Minute})
		assert.NoError(t, err)
	})
}

func TestTheContextEndsALookUp(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer func(system *net.Resolver) { net.DefaultResolver = system }(net.DefaultResolver)
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(asking context.Context, _, _ string) (net.Conn, error) {
		cancel()
		<-asking.Done()
		return nil, errors.New("the name server is silent")
	}}
	_, err := Dial(ctx, pathURL, nil)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestMistakesAreNamed(t *testing.T) {
	for want, opts := range map[string]*ListenOptions{"backlog is -1": {Backlog: -1}, "timeout is 1s": {Timeout: time.Second}} {
		_, err := Listen("127.0.0.1:0", opts)
		assert.ErrorContains(t, err, want)
	}
	_, err := Dial(t.Context(), "", &DialOptions{Timeout: -time.Second})
	assert.ErrorContains(t, err, "timeout is -1s")
}

func TestOnLoopback(t *testing.T) {
	l, err := Listen("127.0.0.1:0", nil)
	require.NoError(t, err)
	defer func() { assert.NoError(t, l.Close()) }()

	_, err = Dial(t.Context(), l.Addr().String(), nil)
	require.ErrorContains(t, err, "https://host:port")
	client, err := Dial(t.Context(), "https://"+l.Addr().String(), &DialOptions{CertificateHashes: l.CertificateHashes()})
	require.NoError(t, err)
	server := conntest.Accept(t, l)

	conntest.Deliver(t, client, server, []byte("up"))
	conntest.Deliver(t, server, client, []byte("down"))
	assert.Equal(t, "webtransport", server.Info().Transport)
	require.NoError(t, client.Close("quit"))
	assert.Equal(t, "quit", conntest.AwaitGoodbye(t, server))
}

func TestLoopbackJunkStopsNeitherListenerNorClient(t *testing.T) {
	l, err := Listen("127.0.0.1:0", nil)
	require.NoError(t, err)
	defer func() { assert.NoError(t, l.Close()) }()

	for _, size := range conntest.JunkSizes {
		conntest.SendJunk(t, l.Addr().String(), size, 2000)
		client, err := Dial(t.Context(), "https://"+l.Addr().String(), &DialOptions{CertificateHashes: l.CertificateHashes()})
		require.NoError(t, err)
		server := conntest.Accept(t, l)

		conntest.SendJunk(t, server.Info().Remote, size, 2000)
		conntest.Deliver(t, server, client, []byte("down"))
		conntest.Deliver(t, client, server, []byte("up"))
		require.NoError(t, client.Close("quit"))
		assert.Equal(t, "quit", conntest.AwaitGoodbye(t, server))
	}
}
