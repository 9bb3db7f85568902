//go:build !js

package webtransport

import (
	"context"
	"crypto/tls"
	"math/rand/v2"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/testutils/simnet"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/internal/conntest"
	"github.com/oyako-net/oyako/replication/transport/internal/webconn"
)

const (
	pathURL = "https://game.example:4433"
	latency = 50 * time.Millisecond // each way
)

// path is a listener and its clients' machine, on a network that works in virtual time.
type path struct {
	conntest.Network
	listener *Listener
	clients  *quic.Transport

	simnet.PerfectRouter
	mu     sync.Mutex
	loss   float64
	chance *rand.Rand
}

func listenOnPath(t *testing.T, opts *ListenOptions) *path {
	p := &path{chance: rand.New(rand.NewPCG(1, 2))}
	network := &simnet.Simnet{Router: p}
	endpoint := func(host byte) net.PacketConn {
		address := &net.UDPAddr{IP: net.IPv4(192, 0, 2, host), Port: 4433}
		return network.NewEndpoint(address, simnet.NodeBiDiLinkSettings{Latency: latency})
	}
	var err error
	p.listener, err = listenOn(endpoint(1), opts)
	require.NoError(t, err)
	p.clients = &quic.Transport{Conn: endpoint(2)}
	p.Network = conntest.Network{
		Listener: p.listener,
		Cut:      func() { p.lose(1) },
		Dial: func() (transport.Conn, error) {
			return p.dial(t, &DialOptions{CertificateHashes: p.listener.CertificateHashes()})
		},
	}
	t.Cleanup(func() {
		require.NoError(t, p.listener.Close())
		require.NoError(t, p.clients.Close())
		require.NoError(t, p.clients.Conn.Close())
		require.NoError(t, network.Close())
		time.Sleep(webconn.Linger)
	})
	return p
}

func (p *path) dial(t *testing.T, opts *DialOptions) (transport.Conn, error) {
	inner, err := dialWith(t.Context(), p.dialQUIC, pathURL, opts)
	if err != nil {
		return nil, err
	}
	return webconn.NewConn(inner), nil
}

func (p *path) dialQUIC(ctx context.Context, _ string, tlsConfig *tls.Config, config *quic.Config) (*quic.Conn, error) {
	return p.clients.Dial(ctx, p.listener.Addr(), tlsConfig, config)
}

// dialBare stops after QUIC's handshake.
func (p *path) dialBare(t *testing.T) (*quic.Conn, error) {
	tlsConfig := &tls.Config{NextProtos: []string{"h3"}}
	pinCertificates(tlsConfig, p.listener.CertificateHashes())
	return p.dialQUIC(t.Context(), "", tlsConfig, quicConfig(time.Hour))
}

func (p *path) lose(share float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.loss = share
}

func (p *path) SendPacket(packet simnet.Packet) error {
	p.mu.Lock()
	lost := p.chance.Float64() < p.loss
	p.mu.Unlock()
	if lost {
		return nil
	}
	return p.PerfectRouter.SendPacket(packet)
}
