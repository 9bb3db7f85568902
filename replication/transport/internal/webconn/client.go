//go:build !js

package webconn

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
)

// ClientTLSConfig returns a client configuration that trusts the PEM certificates in
// rootCAs, or the system's if there are none.
func ClientTLSConfig(rootCAs []byte) (*tls.Config, error) {
	if len(rootCAs) == 0 {
		return &tls.Config{}, nil
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(rootCAs) {
		return nil, errors.New("RootCAs holds no certificate: pass the contents of a PEM file")
	}
	return &tls.Config{RootCAs: pool}, nil
}

// HTTPClient returns a client that uses [ClientTLSConfig] and keeps no idle connection. Like a
// browser's WebSocket it follows no redirect, which could leave TLS or loop for ever.
func HTTPClient(rootCAs []byte) (*http.Client, error) {
	config, err := ClientTLSConfig(rootCAs)
	if err != nil {
		return nil, err
	}
	return &http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, nil
}
