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
	return dialWith(ctx, quic.DialAddr, target, opts)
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
	trust.NextProtos = []string{http3.NextProtoH3}
	if len(opts.CertificateHashes) > 0 {
		pin(trust, opts.CertificateHashes)
	}

	address := net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "443"))
	conn, err := dial(ctx, address, trust, quicConfig(link.Timeout(opts.Timeout)))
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
