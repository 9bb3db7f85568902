//go:build !js

package web

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/oyako-net/oyako/replication/internal/origin"
	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/websocket"
	"github.com/oyako-net/oyako/replication/transport/webtransport"
)

// ListenOptions adjust a [Listener]. Nil, or a zero field, means the default.
type ListenOptions struct {
	_ [0]func() // lets it gain fields of any type

	// Origins lists whose pages may connect besides the server's own:
	// "https://game.example", "https://*.game.example", or "*" for all.
	Origins []string
	// PublicAddr is the "host:port" where clients reach the UDP socket. The default
	// is the host that they asked over HTTP, with the socket's port. If the host is
	// not the page's, Origins must list the page.
	PublicAddr string
	// TLS supplies WebTransport's certificates, from an authority that clients
	// trust. Without it they are made and rotated automatically.
	TLS *tls.Config
	// Backlog is how many connections of each transport may wait for Accept. The default is 128.
	Backlog int
	// Timeout is how long a client may be silent. The default is 10 s, the least 3 s.
	Timeout time.Duration
}

// Listener is a [transport.Listener] for both transports, and the [http.Handler]
// that [Dial] asks. Mount it on any path of the game's own server.
// It is safe from any goroutine.
type Listener struct {
	webSocket    *websocket.Listener
	webTransport *webtransport.Listener
	origins      origin.Policy
	publicAddr   string
}

// Listen opens a UDP address such as ":4433" for WebTransport. It may have the
// number of the HTTP server's TCP port; port 0 picks a free one.
func Listen(udpAddress string, opts *ListenOptions) (*Listener, error) {
	opts = cmp.Or(opts, &ListenOptions{})
	if opts.PublicAddr != "" {
		if u, err := url.Parse("//" + opts.PublicAddr); err != nil || u.Host != opts.PublicAddr || u.Hostname() == "" || u.Port() == "" {
			return nil, fmt.Errorf(`web: PublicAddr %q must have the form "game.example:4433"`, opts.PublicAddr)
		}
	}
	origins, err := origin.NewPolicy(opts.Origins)
	if err != nil {
		return nil, fmt.Errorf("web: %w", err)
	}
	webSocket, err := websocket.NewListener(&websocket.ListenOptions{
		Origins: opts.Origins, Backlog: opts.Backlog, Timeout: opts.Timeout,
	})
	if err != nil {
		return nil, err
	}
	webTransport, err := webtransport.Listen(udpAddress, &webtransport.ListenOptions{
		Origins: opts.Origins, Backlog: opts.Backlog, Timeout: opts.Timeout, TLS: opts.TLS,
	})
	if err != nil {
		return nil, err
	}
	return &Listener{webSocket: webSocket, webTransport: webTransport, origins: origins, publicAddr: opts.PublicAddr}, nil
}

// Addr is the address of the UDP socket.
func (l *Listener) Addr() net.Addr { return l.webTransport.Addr() }

// Accept implements [transport.Listener].
func (l *Listener) Accept() (transport.Conn, error) {
	if conn, err := l.webTransport.Accept(); conn != nil || err != nil {
		return conn, err
	}
	return l.webSocket.Accept()
}

// Close implements [transport.Listener]. It waits up to a second for goodbyes
// to arrive, and leaves the HTTP server running.
func (l *Listener) Close() error {
	var closing sync.WaitGroup
	defer closing.Wait()
	closing.Go(func() { _ = l.webSocket.Close() }) // never fails
	return l.webTransport.Close()
}

// ServeHTTP upgrades a WebSocket request, and tells any other where WebTransport is.
func (l *Listener) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Upgrade") != "" {
		l.webSocket.ServeHTTP(w, r)
		return
	}
	if !l.origins.AdmitSameOrigin(w, r) {
		return
	}
	if page := r.Header.Get("Origin"); page != "" {
		w.Header().Set("Access-Control-Allow-Origin", page)
	}
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Content-Type", "application/json")

	d := discovery{URL: "https://" + l.addressFor(r)}
	for _, hash := range l.webTransport.CertificateHashes() {
		d.Hashes = append(d.Hashes, hash[:])
	}
	_ = json.NewEncoder(w).Encode(d) // fails only if the client has left
}

// addressFor returns the "host:port" at which the request's sender reaches the UDP socket.
func (l *Listener) addressFor(r *http.Request) string {
	if l.publicAddr != "" {
		return l.publicAddr
	}
	socket := l.Addr().(*net.UDPAddr)
	host := (&url.URL{Host: r.Host}).Hostname()
	if origin.Loopback(host) && socket.IP.IsLoopback() {
		return socket.String() // "localhost" has two addresses, and a browser's QUIC tries one
	}
	return net.JoinHostPort(host, strconv.Itoa(socket.Port))
}
