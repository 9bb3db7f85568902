//go:build !js

package webtransport

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
	"github.com/quic-go/webtransport-go"

	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/internal/webconn"
)

// ListenOptions adjust a [Listener]. Nil, or a zero field, means the default.
type ListenOptions struct {
	_ [0]func() // lets it gain fields of any type

	// TLS supplies certificates from an authority that clients trust. Without it the
	// listener makes and rotates its own, and clients need [Listener.CertificateHashes].
	TLS *tls.Config
	// Origins lists whose pages may connect besides those from any port of the
	// server's own host: "https://game.example", "https://*.game.example", or "*" for all.
	Origins []string
	// Backlog is how many connections may wait for Accept. The default is 128.
	Backlog int
	// Timeout is how long a client may be silent. The default is 10 s, the least 3 s.
	Timeout time.Duration
}

// Listener is a [transport.Listener] on a UDP socket of its own. It is safe from any goroutine.
type Listener struct {
	base    *webconn.Listener
	pending handshakeLimiter
	rotator *certRotator // nil if certificates are supplied

	quic    *quic.Transport
	server  *webtransport.Server
	serving sync.WaitGroup
	close   func() error // shutDown, once
}

// Listen opens a UDP address such as ":4433". Port 0 picks a free one.
// On a Windows host with several addresses, name the one that clients dial: replies may otherwise come from another.
func Listen(address string, opts *ListenOptions) (*Listener, error) {
	socket, err := net.ListenPacket("udp", address)
	if err != nil {
		return nil, fmt.Errorf("webtransport: %w", err)
	}
	l, err := listenOn(socket, opts)
	if err != nil {
		_ = socket.Close()
		return nil, fmt.Errorf("webtransport: %w", err)
	}
	return l, nil
}

func listenOn(socket net.PacketConn, opts *ListenOptions) (*Listener, error) {
	opts = cmp.Or(opts, &ListenOptions{})
	base, err := webconn.NewListener(opts.Origins, opts.Backlog, opts.Timeout)
	if err != nil {
		return nil, err
	}
	l := &Listener{base: base}

	tlsConfig := opts.TLS
	if tlsConfig == nil {
		l.rotator = &certRotator{}
		tlsConfig = &tls.Config{GetCertificate: l.rotator.getCertificate}
	} else if len(tlsConfig.Certificates) == 0 && tlsConfig.GetCertificate == nil && tlsConfig.GetConfigForClient == nil {
		return nil, errors.New("the TLS option has no certificate: add one, or leave it nil to have them made")
	}

	l.quic = &quic.Transport{Conn: socket, VerifySourceAddress: l.pending.needsValidation, ConnContext: l.pending.begin}
	incoming, err := l.quic.Listen(http3.ConfigureTLSConfig(tlsConfig), quicConfig(l.base.Timeout))
	if err != nil {
		return nil, err
	}
	l.server = &webtransport.Server{
		H3:          &http3.Server{Handler: http.HandlerFunc(l.handleRequest), MaxHeaderBytes: 16 << 10},
		CheckOrigin: func(*http.Request) bool { return true }, // handleRequest has checked it
		// Safari refuses a server whose settings lack these three limits.
		Config: &webtransport.Config{MaxIncomingStreams: maxStreams, MaxIncomingUniStreams: maxUniStreams, MaxIncomingData: maxStreamBytes},
	}
	l.close = sync.OnceValue(l.shutDown)
	l.serving.Go(func() { l.serve(incoming) })
	return l, nil
}

// Addr is the address of the listener's socket.
func (l *Listener) Addr() net.Addr { return l.quic.Conn.LocalAddr() }

// CertificateHashes returns the SHA-256 hashes of the current certificate and
// the next, for [DialOptions]. They stay good for at least five days. With
// supplied certificates there are none.
func (l *Listener) CertificateHashes() [][32]byte {
	if l.rotator == nil {
		return nil
	}
	current, next := l.rotator.certificates()
	return [][32]byte{sha256.Sum256(current.Certificate[0]), sha256.Sum256(next.Certificate[0])}
}

// Accept implements [transport.Listener].
func (l *Listener) Accept() (transport.Conn, error) { return l.base.Accept() }

// Close implements [transport.Listener]. It waits up to a second for goodbyes to arrive.
func (l *Listener) Close() error { return l.close() }

func (l *Listener) shutDown() error {
	err := errors.Join(l.base.Close(), l.server.Close(), l.quic.Close(), l.quic.Conn.Close())
	l.serving.Wait()
	return err
}

func (l *Listener) serve(incoming *quic.Listener) {
	for {
		conn, err := incoming.Accept(context.Background())
		if err != nil {
			return
		}
		l.serving.Go(func() {
			pending := pendingConnOf(conn.Context())
			pending.awaitSession(conn, l.base.Timeout)
			defer pending.finish()
			_ = l.server.ServeQUICConn(conn) // its nativeConn, if it got one, reports how it ended
			closeQUIC(conn)
		})
	}
}

func (l *Listener) handleRequest(w http.ResponseWriter, r *http.Request) {
	if !l.base.Origins.AdmitSameHost(w, r) {
		return
	}
	select { // Upgrade would wait for the client's settings while counted in the backlog
	case <-w.(http3.Settingser).ReceivedSettings():
	case <-r.Context().Done():
		return
	}
	l.base.Admit(w, func() (webconn.BlockingConn, error) {
		session, err := l.server.Upgrade(w, r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return nil, err
		}
		pending := pendingConnOf(r.Context())
		pending.finish()
		return newNativeConn(pending.conn, session, w.(http3.HTTPStreamer).HTTPStream()), nil
	})
}
