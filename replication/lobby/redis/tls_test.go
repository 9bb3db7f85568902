//go:build unix

package redis

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// makeCertificate makes one for 127.0.0.1 that signs itself. It returns a file that
// holds it with its key, and a client's configuration that both trusts and shows it.
func makeCertificate(t *testing.T) (path string, config *tls.Config) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	template.Subject.CommonName = "test"
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	text = append(text, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...)
	path = filepath.Join(t.TempDir(), "redis.pem")
	require.NoError(t, os.WriteFile(path, text, 0o600))
	config = &tls.Config{RootCAs: x509.NewCertPool(), Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}}
	require.True(t, config.RootCAs.AppendCertsFromPEM(text))
	return path, config
}

func TestNodesMeetOverTLS(t *testing.T) {
	t.Parallel()
	file, config := makeCertificate(t)
	port := freePort(t)
	s := startServer(t, fmt.Sprintf("tls-port %d\ntls-cert-file %q\ntls-key-file %[2]q\ntls-ca-cert-file %[2]q", port, file))
	s.addUser(t, "oyako", leastRights)
	options := &goredis.UniversalOptions{Addrs: []string{loopback(port)}, Username: "oyako", Password: password, TLSConfig: config}
	certified := startLocalNode(t, openClient(t, options))
	awaitJoins(t, certified, startLocalNode(t, openClient(t, options)))

	s.do(t, "CONFIG SET tls-auth-clients no") // a URL cannot give a certificate
	url := "rediss://oyako:" + password + "@" + loopback(port)
	awaitJoins(t, certified, startLocalNode(t, openURL(t, url+"?skip_verify=true")))

	wary := startLocalNode(t, openURL(t, url))
	assert.True(t, wary.Stats().CutOff)
	assert.Contains(t, wary.log.String(), "failed to verify certificate")
}
