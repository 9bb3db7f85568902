//go:build !js

package link

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
)

// Trusting returns a client configuration that trusts the PEM certificates in
// rootCAs, or the system's if there are none.
func Trusting(rootCAs []byte) (*tls.Config, error) {
	if len(rootCAs) == 0 {
		return &tls.Config{}, nil
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(rootCAs) {
		return nil, errors.New("RootCAs holds no certificate: pass the contents of a PEM file")
	}
	return &tls.Config{RootCAs: pool}, nil
}

// HTTPClient returns a client that trusts as [Trusting] does, and leaves no idle connection behind.
// Like a browser's WebSocket it follows no redirect, which could lead out of TLS, or round for ever.
func HTTPClient(rootCAs []byte) (*http.Client, error) {
	config, err := Trusting(rootCAs)
	if err != nil {
		return nil, err
	}
	return &http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, nil
}
