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

	"github.com/oyako-net/oyako/replication/transport/internal/link"
)

// dialQUIC has the form of [quic.DialAddr].
type dialQUIC func(ctx context.Context, address string, trust *tls.Config, config *quic.Config) (*quic.Conn, error)

func dialWire(ctx context.Context, target string, opts *DialOptions) (link.Wire, error) {
	return dialWith(ctx, dialHost, target, opts)
}

// dialHost looks the name up itself: the library would do so without the context, and leave its socket open on failure.
func dialHost(ctx context.Context, address string, trust *tls.Config, config *quic.Config) (*quic.Conn, error) {
	host, port, _ := net.SplitHostPort(address) // dialWith has joined them
	ips, err := net.DefaultResolver.LookupIPAddr(ctx, host)
	if err != nil {
		return nil, err
	}
	ip := ips[max(0, slices.IndexFunc(ips, func(ip net.IPAddr) bool { return ip.IP.To4() != nil }))]
	return quic.DialAddr(ctx, net.JoinHostPort(ip.String(), port), trust, config)
}

func dialWith(ctx context.Context, dial dialQUIC, target string, opts *DialOptions) (link.Wire, error) {
	u, err := url.Parse(target)
	if err != nil || u.Scheme != "https" || u.Hostname() == "" {
		return nil, errors.New(`the URL must have the form "https://host:port"`)
	}
	trust, err := link.Trusting(opts.RootCAs)
	if err != nil {
		return nil, err
	}
	trust.ServerName, trust.NextProtos = u.Hostname(), []string{http3.NextProtoH3}
	if len(opts.CertificateHashes) > 0 {
		pin(trust, opts.CertificateHashes)
	}

	address := net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "443"))
	conn, err := dial(ctx, address, trust, quicConfig(cmp.Or(opts.Timeout, link.DefaultTimeout)))
	if err != nil {
		return nil, err
	}
	// The library does not watch the context while it waits for the server's answer.
	stop := context.AfterFunc(ctx, func() { hangUp(conn) })
	session, err := openSession(ctx, conn, target)
	if !stop() {
		return nil, ctx.Err()
	}
	if err != nil {
		hangUp(conn)
		return nil, err
	}
	return newNativeWire(conn, session, nil), nil
}

func openSession(ctx context.Context, conn *quic.Conn, target string) (*webtransport.Session, error) {
	client, err := new(webtransport.Transport).NewClientConn(conn)
	if err != nil {
		return nil, err
	}
	_, session, err := client.Dial(ctx, target, nil) //nolint:bodyclose // the body is the session
	return session, err
}

// pin trusts certificates by their hash and dates alone, as a browser does.
func pin(trust *tls.Config, hashes [][32]byte) {
	trust.InsecureSkipVerify = true
	trust.VerifyConnection = func(state tls.ConnectionState) error {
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
