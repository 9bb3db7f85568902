//go:build !js

package webtransport

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/tls"
	"crypto/x509"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCertificatesAlwaysSuitABrowser(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const day = 24 * time.Hour
		var r certRotator
		for _, pause := range []time.Duration{0, day, 3 * day, 3 * day, rotationPeriod, rotationPeriod - 1, 100 * day} {
			time.Sleep(pause)
			served, err := r.getCertificate(nil)
			require.NoError(t, err)
			leaf, err := x509.ParseCertificate(served.Certificate[0])
			require.NoError(t, err)

			assert.Equal(t, elliptic.P256(), leaf.PublicKey.(*ecdsa.PublicKey).Curve)
			assert.Less(t, leaf.NotAfter.Sub(leaf.NotBefore), 14*day)
			assert.WithinRange(t, time.Now(), leaf.NotBefore.Add(clockMargin), leaf.NotAfter.Add(-clockMargin))
		}
	})
}

func TestHashesOutliveOneRotation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := listenOnPath(t, nil)
		old := &DialOptions{CertificateHashes: p.listener.CertificateHashes()}

		time.Sleep(rotationPeriod)
		assert.NotEqual(t, old.CertificateHashes, p.listener.CertificateHashes())
		conn, err := p.dial(t, old)
		require.NoError(t, err)
		require.NoError(t, conn.Close(""))

		time.Sleep(rotationPeriod)
		_, err = p.dial(t, old)
		require.ErrorContains(t, err, "not among CertificateHashes")
		_, err = p.Dial()
		assert.NoError(t, err)
	})
}

func TestUnpinnedCertificateIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := listenOnPath(t, nil).dial(t, &DialOptions{})
		assert.ErrorAs(t, err, new(*tls.CertificateVerificationError))
	})
}

func TestSuppliedTLSNeedsACertificate(t *testing.T) {
	_, err := Listen("127.0.0.1:0", &ListenOptions{TLS: &tls.Config{}})
	assert.ErrorContains(t, err, "no certificate")
}
