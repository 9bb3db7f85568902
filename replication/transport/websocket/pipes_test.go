//go:build !js

package websocket

import (
	"context"
	"net"
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/internal/conntest"
	"github.com/oyako-net/oyako/replication/transport/internal/webconn"
)

const pipeURL = "ws://game.example"

// pipes is a network of in-memory connections, which work in virtual time.
type pipes struct {
	conntest.Network
	client *http.Client

	dialed      chan net.Conn
	cut, closed chan struct{}
}

func servePipes(t *testing.T, handler http.Handler) *pipes {
	p := &pipes{dialed: make(chan net.Conn), cut: make(chan struct{}), closed: make(chan struct{})}
	p.client = &http.Client{Transport: &http.Transport{DialContext: p.dial, DisableKeepAlives: true}}
	go func() { _ = http.Serve(pipeListener{p}, handler) }()
	t.Cleanup(func() { close(p.closed) })
	return p
}

func listenOnPipes(t *testing.T, opts *ListenOptions) *pipes {
	l, err := NewListener(opts)
	require.NoError(t, err)
	p := servePipes(t, l)

	var clients []transport.Conn
	p.Network = conntest.Network{
		Listener: l,
		Cut:      func() { close(p.cut) },
		Dial: func() (transport.Conn, error) {
			w, err := dialWith(t.Context(), p.client, pipeURL, webconn.DefaultTimeout)
			if err != nil {
				return nil, err
			}
			clients = append(clients, webconn.NewConn(w))
			return clients[len(clients)-1], nil
		},
	}
	t.Cleanup(func() {
		require.NoError(t, l.Close())
		for _, client := range clients {
			_, _ = conntest.AwaitEnd(t, client)
		}
	})
	return p
}

func (p *pipes) dial(context.Context, string, string) (net.Conn, error) {
	client, server := net.Pipe()
	p.dialed <- p.cuttable(server)
	return p.cuttable(client), nil
}

func (p *pipes) cuttable(conn net.Conn) net.Conn {
	closed := make(chan struct{})
	return &pipe{conn, p.cut, closed, sync.OnceFunc(func() { close(closed) })}
}

type pipeListener struct{ pipes *pipes }

func (pipeListener) Addr() net.Addr { return &net.TCPAddr{} }
func (pipeListener) Close() error   { return nil }

func (l pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.pipes.dialed:
		return conn, nil
	case <-l.pipes.closed:
		return nil, net.ErrClosed
	}
}

// pipe passes nothing on once it is cut, not even that the other end has closed.
type pipe struct {
	net.Conn
	cut, closed <-chan struct{}
	markClosed  func()
}

func (p *pipe) Read(b []byte) (int, error)  { return p.unlessCut(p.Conn.Read(b)) }
func (p *pipe) Write(b []byte) (int, error) { return p.unlessCut(p.Conn.Write(b)) }

func (p *pipe) Close() error {
	p.markClosed()
	return p.Conn.Close()
}

func (p *pipe) unlessCut(n int, err error) (int, error) {
	select {
	case <-p.cut:
		<-p.closed
		return 0, net.ErrClosed
	default:
		return n, err
	}
}
