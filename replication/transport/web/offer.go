package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// maxOffer is how many bytes of an offer a client reads.
const maxOffer = 4 << 10

// offer is the answer to a plain GET: where WebTransport is, and which
// certificates to accept there.
//
//	{"url": "https://game.example:4433", "hashes": ["<SHA-256 in base64>", ...]}
type offer struct {
	URL    string   `json:"url"`
	Hashes [][]byte `json:"hashes,omitempty"`
}

func fetchOffer(ctx context.Context, url string, rootCAs []byte) (target string, hashes [][32]byte, err error) {
	status, body, err := get(ctx, url, rootCAs)
	if err != nil {
		return "", nil, err
	}
	if status != 200 {
		return "", nil, fmt.Errorf("status %d: %.100q", status, body)
	}
	return parseOffer(body)
}

func parseOffer(body []byte) (target string, hashes [][32]byte, err error) {
	var o offer
	if json.Unmarshal(body, &o) != nil || !strings.HasPrefix(o.URL, "https://") {
		return "", nil, errNoOffer
	}
	for _, hash := range o.Hashes {
		if len(hash) != 32 {
			return "", nil, errNoOffer
		}
		hashes = append(hashes, [32]byte(hash))
	}
	return o.URL, hashes, nil
}

var errNoOffer = errors.New("the answer is not a web.Listener's: check the URL's path")
