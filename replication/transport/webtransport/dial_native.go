//go:build !js

package webtransport

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"slices"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
	"github.com/quic-go/webtransport-go"

	"github.com/oyako-net/oyako/replication/transport/internal/webconn"
)

// dialQUIC is like [quic.DialAddr]. Tests pass one for a simulated network.
type dialQUIC func(ctx context.Context, address string, tlsConfig *tls.Config, config *quic.Config) (*quic.Conn, error)

func dialBlocking(ctx context.Context, target string, opts *DialOptions) (webconn.BlockingConn, error) {
	return dialWith(ctx, dialHost, target, opts)
}

// dialHost looks the name up itself: the library would do so without the context, and leave its socket open on failure.
func dialHost(ctx context.Context, address string, tlsConfig *tls.Config, config *quic.Config) (*quic.Conn, error) {
	host, port, _ := net.SplitHostPort(address) // dialWith has joined them
	ips, err := net.DefaultResolver.LookupIPAddr(ctx, host)
	if err != nil {
		return nil, err
	}
	// The first IPv4 address, or else the first of all.
	ip := ips[max(0, slices.IndexFunc(ips, func(ip net.IPAddr) bool { return ip.IP.To4() != nil }))]
	return quic.DialAddr(ctx, net.JoinHostPort(ip.String(), port), tlsConfig, config)
}

func dialWith(ctx context.Context, dial dialQUIC, target string, opts *DialOptions) (webconn.BlockingConn, error) {
	u, err := url.Parse(target)
	if err != nil || u.Scheme != "https" || u.Hostname() == "" {
		return nil, errors.New(`the URL must have the form "https://host:port"`)
	}
	tlsConfig, err := webconn.ClientTLSConfig(opts.RootCAs)
	if err != nil {
		return nil, err
	}
	tlsConfig.ServerName = u.Hostname()
	tlsConfig.NextProtos = []string{http3.NextProtoH3}
	if len(opts.CertificateHashes) > 0 {
		pinCertificates(tlsConfig, opts.CertificateHashes)
	}

	address := net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "443"))
	conn, err := dial(ctx, address, tlsConfig, quicConfig(cmp.Or(opts.Timeout, webconn.DefaultTimeout)))
	if err != nil {
		return nil, err
	}
	// The library does not watch the context while it waits for the server's answer.
	stop := context.AfterFunc(ctx, func() { closeQUIC(conn) })
	session, err := openSession(ctx, conn, target)
	if !stop() {
		return nil, ctx.Err()
	}
	if err != nil {
		closeQUIC(conn)
		return nil, err
	}
	return newNativeConn(conn, session, nil), nil
}

func openSession(ctx context.Context, conn *quic.Conn, target string) (*webtransport.Session, error) {
	client, err := new(webtransport.Transport).NewClientConn(conn)
	if err != nil {
		return nil, err
	}
	_, session, err := client.Dial(ctx, target, nil) //nolint:bodyclose // the body is the session
	return session, err
}

// pinCertificates trusts certificates by their hash and dates alone, as a browser does.
func pinCertificates(tlsConfig *tls.Config, hashes [][32]byte) {
	tlsConfig.InsecureSkipVerify = true
	tlsConfig.VerifyConnection = func(state tls.ConnectionState) error {
		leaf := state.PeerCertificates[0]
		if !slices.Contains(hashes, sha256.Sum256(leaf.Raw)) {
			return errors.New("the server's certificate is not among CertificateHashes: get the current ones")
		}
		if now := time.Now(); now.Before(leaf.NotBefore) || now.After(leaf.NotAfter) {
			return errors.New("the server's certificate is not valid now: check the clocks of both machines")
		}
		return nil
	}
}
