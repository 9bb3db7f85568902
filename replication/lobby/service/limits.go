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

// Connect refuses a message over its limit, but first reads and inflates all of it to report its size.
// The limits here stop the reading too.

// Sizes in bytes.
const (
	// maxMessage holds the largest frame in JSON's base64.
	maxMessage = gateway.MaxFrame*4/3 + 64
	// minCompressed spares most frames and tickets a compressor.
	minCompressed = 1024
)

var errInflated = errors.New("the message inflates beyond the limit")

func limitMessages() connect.HandlerOption {
	return connect.WithHandlerOptions(
		connect.WithReadMaxBytes(maxMessage),
		connect.WithCompressMinBytes(minCompressed),
		connect.WithCompression("gzip",
			func() connect.Decompressor { return new(limitedGzipReader) },
			func() connect.Compressor { return gzip.NewWriter(io.Discard) }),
	)
}

// limitBody bounds a request's body. It is for every call but Play, whose stream has no end.
func limitBody(path string, h http.Handler) (string, http.Handler) {
	return path, http.MaxBytesHandler(h, maxMessage)
}

// limitedGzipReader stops inflating just past maxMessage, by when Connect knows that a message is too large.
type limitedGzipReader struct {
	gzip.Reader
	inflated int
}

func (z *limitedGzipReader) Reset(r io.Reader) error {
	z.inflated = 0
	return z.Reader.Reset(r)
}

func (z *limitedGzipReader) Read(b []byte) (int, error) {
	if z.inflated > maxMessage {
		return 0, errInflated
	}
	n, err := z.Reader.Read(b)
	z.inflated += n
	return n, err
}
