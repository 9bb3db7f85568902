//go:build !js

package webtransport

import (
	"cmp"
	"context"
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

	"github.com/oyako-net/oyako/replication/internal/origin"
	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/internal/link"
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
	origins  origin.Policy
	pending  handshakes
	backlog  *link.Backlog
	rotation *rotation // nil if certificates are supplied
	timeout  time.Duration

	quic    *quic.Transport
	server  *webtransport.Server
	serving sync.WaitGroup
	close   func() error
}

// Listen opens a UDP address such as ":4433". Port 0 picks a free one.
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
	origins, badOrigin := origin.NewPolicy(opts.Origins)
	backlog, badBacklog := link.NewBacklog(opts.Backlog)
	timeout, badTimeout := link.Timeout(opts.Timeout)
	if err := cmp.Or(badOrigin, badBacklog, badTimeout); err != nil {
		return nil, err
	}
	l := &Listener{origins: origins, backlog: backlog, timeout: timeout}

	identity := opts.TLS
	if identity == nil {
		l.rotation = &rotation{}
		identity = &tls.Config{GetCertificate: l.rotation.serve}
	} else if len(identity.Certificates) == 0 && identity.GetCertificate == nil && identity.GetConfigForClient == nil {
		return nil, errors.New("the TLS option has no certificate: add one, or leave it nil to have them made")
	}

	l.quic = &quic.Transport{Conn: socket, VerifySourceAddress: l.pending.needProof, ConnContext: l.pending.begin}
	incoming, err := l.quic.Listen(http3.ConfigureTLSConfig(identity), quicConfig(l.timeout))
	if err != nil {
		return nil, err
	}
	l.server = &webtransport.Server{
		H3:          &http3.Server{Handler: http.HandlerFunc(l.admit), MaxHeaderBytes: 16 << 10},
		CheckOrigin: func(*http.Request) bool { return true }, // admit has checked it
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
	if l.rotation == nil {
		return nil
	}
	return l.rotation.hashes()
}

// Accept implements [transport.Listener].
func (l *Listener) Accept() (transport.Conn, error) { return l.backlog.Accept() }

// Close implements [transport.Listener]. It waits up to a second for goodbyes to be heard.
func (l *Listener) Close() error { return l.close() }

func (l *Listener) shutDown() error {
	l.backlog.Close()
	err := errors.Join(l.server.Close(), l.quic.Close(), l.quic.Conn.Close())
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
			h := handshakeOf(conn.Context())
			h.awaitSession(conn, l.timeout)
			defer h.finish()
			_ = l.server.ServeQUICConn(conn) // its wire, if it got one, tells how it ended
			hangUp(conn)
		})
	}
}

func (l *Listener) admit(w http.ResponseWriter, r *http.Request) {
	if !l.origins.AdmitSameHost(w, r) {
		return
	}
	select { // Upgrade would wait for these while it held a place in the backlog
	case <-w.(http3.Settingser).ReceivedSettings():
	case <-r.Context().Done():
		return
	}
	l.backlog.Admit(w, func() (link.Wire, error) {
		session, err := l.server.Upgrade(w, r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return nil, err
		}
		h := handshakeOf(r.Context())
		h.finish()
		return newNativeWire(h.conn, session, w.(http3.HTTPStreamer).HTTPStream()), nil
	})
}
