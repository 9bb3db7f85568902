//go:build !js

package webtransport

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"sync"
	"time"
)

// Browsers accept a certificate by its hash if it is ECDSA P-256 and valid for
// under two weeks. Each of ours is served for one term, and is valid for a
// margin before and after, for clients whose clocks are wrong.
const (
	term   = 5 * 24 * time.Hour
	margin = 4 * 24 * time.Hour
)

// rotation makes self-signed certificates. Each is announced a term before it
// is served, so hashes stay good for at least a term after they were given out.
type rotation struct {
	mu            sync.Mutex
	start         time.Time // of the current term
	current, next *tls.Certificate
}

// certificates rotates on demand and by the wall clock, which unlike a timer
// keeps up with a machine that was suspended.
func (r *rotation) certificates() (current, next *tls.Certificate) {
	r.mu.Lock()
	defer r.mu.Unlock()
	start := time.Now().Truncate(term)
	switch start.Sub(r.start) {
	case 0:
	case term:
		r.current, r.next = r.next, selfSign(start.Add(term))
	default:
		r.current, r.next = selfSign(start), selfSign(start.Add(term))
	}
	r.start = start
	return r.current, r.next
}

func (r *rotation) serve(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	current, _ := r.certificates()
	return current, nil
}

func (r *rotation) hashes() [][32]byte {
	current, next := r.certificates()
	return [][32]byte{sha256.Sum256(current.Certificate[0]), sha256.Sum256(next.Certificate[0])}
}

// selfSign makes the certificate for the term that begins at start. Only a bug
// can make it fail: crypto/rand never does.
func selfSign(start time.Time) *tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		panic(fmt.Errorf("webtransport: make a key: %w", err))
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "oyako"},
		NotBefore:   start.Add(-margin),
		NotAfter:    start.Add(term + margin),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		panic(fmt.Errorf("webtransport: sign a certificate: %w", err))
	}
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}
}
