//go:build !js

package web

import (
	"context"
	"io"
	"net/http"

	"github.com/oyako-net/oyako/replication/transport/internal/webconn"
)

func httpGet(ctx context.Context, url string, rootCAs []byte) (status int, body []byte, err error) {
	client, err := webconn.HTTPClient(rootCAs)
	if err != nil {
		return 0, nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer func() { _ = response.Body.Close() }()
	body, err = io.ReadAll(io.LimitReader(response.Body, maxDiscoverySize))
	return response.StatusCode, body, err
}
