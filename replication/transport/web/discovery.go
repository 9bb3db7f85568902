package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// maxDiscoverySize is how many bytes of the response a client reads.
const maxDiscoverySize = 4 << 10

// discovery is the response to a plain GET: where WebTransport is, and which
// certificates to accept there.
//
//	{"url": "https://game.example:4433", "hashes": ["<SHA-256 in base64>", ...]}
type discovery struct {
	URL    string   `json:"url"`
	Hashes [][]byte `json:"hashes,omitempty"`
}

func discover(ctx context.Context, url string, rootCAs []byte) (target string, hashes [][32]byte, err error) {
	status, body, err := httpGet(ctx, url, rootCAs)
	if err != nil {
		return "", nil, err
	}
	if status != 200 {
		return "", nil, fmt.Errorf("status %d: %.100q", status, body)
	}
	return parseDiscovery(body)
}

func parseDiscovery(body []byte) (target string, hashes [][32]byte, err error) {
	var d discovery
	if json.Unmarshal(body, &d) != nil || !strings.HasPrefix(d.URL, "https://") {
		return "", nil, errBadDiscovery
	}
	for _, hash := range d.Hashes {
		if len(hash) != 32 {
			return "", nil, errBadDiscovery
		}
		hashes = append(hashes, [32]byte(hash))
	}
	return d.URL, hashes, nil
}

var errBadDiscovery = errors.New("the answer is not a web.Listener's: check the URL's path")
