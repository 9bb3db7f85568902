//go:build !js

package service

import (
	"compress/gzip"
	"errors"
	"io"
	"net/http"

	"connectrpc.com/connect"

	"github.com/oyako-net/oyako/replication/internal/gateway"
)

// Connect keeps no message beyond its limit, but reads and inflates all of it to report its size. This file stops that.

// Sizes in bytes.
const (
	// maxMessage holds the largest frame in JSON's base64.
	maxMessage = gateway.MaxFrame*4/3 + 64
	// minCompressed spares most frames and tickets a compressor.
	minCompressed = 1024
)

var errInflated = errors.New("the message inflates beyond the limit")

func boundMessages() connect.HandlerOption {
	return connect.WithHandlerOptions(
		connect.WithReadMaxBytes(maxMessage),
		connect.WithCompressMinBytes(minCompressed),
		connect.WithCompression("gzip",
			func() connect.Decompressor { return new(inflater) },
			func() connect.Compressor { return gzip.NewWriter(io.Discard) }),
	)
}

// boundBody is for every call but Play, whose stream has no end.
func boundBody(path string, h http.Handler) (string, http.Handler) {
	return path, http.MaxBytesHandler(h, maxMessage)
}

// inflater gives up just past maxMessage, where Connect has seen that a message is too large.
type inflater struct {
	gzip.Reader
	inflated int
}

func (z *inflater) Reset(r io.Reader) error {
	z.inflated = 0
	return z.Reader.Reset(r)
}

func (z *inflater) Read(b []byte) (int, error) {
	if z.inflated > maxMessage {
		return 0, errInflated
	}
	n, err := z.Reader.Read(b)
	z.inflated += n
	return n, err
}
