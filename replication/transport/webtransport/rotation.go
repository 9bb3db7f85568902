//go:build !js

package webtransport

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"sync"
	"time"
)

// Browsers accept a certificate by its hash if it is ECDSA P-256 and valid for under two weeks.
// Each of ours is served for one period, and is valid for clockMargin before and after, for
// clients whose clocks are wrong.
const (
	rotationPeriod = 5 * 24 * time.Hour
	clockMargin    = 4 * 24 * time.Hour
)

// certRotator makes self-signed certificates. Each is announced a period before it
// is served, so hashes stay good for at least a period after they were given out.
type certRotator struct {
	mu            sync.Mutex
	start         time.Time // of the current period
	current, next *tls.Certificate
}

// certificates rotates on demand and by the wall clock, which unlike a timer
// keeps up with a machine that was suspended.
func (r *certRotator) certificates() (current, next *tls.Certificate) {
	r.mu.Lock()
	defer r.mu.Unlock()
	start := time.Now().Truncate(rotationPeriod)
	switch start.Sub(r.start) {
	case 0:
	case rotationPeriod:
		r.current, r.next = r.next, selfSign(start.Add(rotationPeriod))
	default:
		r.current, r.next = selfSign(start), selfSign(start.Add(rotationPeriod))
	}
	r.start = start
	return r.current, r.next
}

func (r *certRotator) getCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	current, _ := r.certificates()
	return current, nil
}

// selfSign makes the certificate for the period that begins at start. Only a bug
// can make it fail: crypto/rand never does.
func selfSign(start time.Time) *tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		panic(fmt.Errorf("webtransport: make a key: %w", err))
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "oyako"},
		NotBefore:   start.Add(-clockMargin),
		NotAfter:    start.Add(rotationPeriod + clockMargin),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		panic(fmt.Errorf("webtransport: sign a certificate: %w", err))
	}
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}
}
