// Package beneath comes between the WebSocket library and the stream of bytes beneath
// it, which a server gets by hijacking a response, and a client as the body of one.
package beneath

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
)

// readStrictly never returns io.EOF. The library takes that for the end of the
// message that it is reading, and would deliver half a message as a whole one.
func readStrictly(r io.Reader, b []byte) (int, error) {
	n, err := r.Read(b)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

type strictConn struct{ net.Conn }

func (c strictConn) Read(b []byte) (int, error) { return readStrictly(c.Conn, b) }

type strictBody struct{ io.ReadWriteCloser }

func (c strictBody) Read(b []byte) (int, error) { return readStrictly(c.ReadWriteCloser, b) }

// Transport is for a client.
type Transport struct{ http.RoundTripper }

// RoundTrip implements [http.RoundTripper].
func (t Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := t.RoundTripper.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	if upgraded, ok := response.Body.(io.ReadWriteCloser); ok {
		response.Body = strictBody{upgraded}
	}
	return response, nil
}

// Response is for a server. It shows the connection that the library takes from a response. One that
// cannot be hijacked stays as it is, for the library to refuse before it says 101.
func Response(w http.ResponseWriter, show func(net.Conn)) http.ResponseWriter {
	for inner := w; ; {
		switch found := inner.(type) {
		case http.Hijacker:
			return hijacker{w, found, show}
		case interface{ Unwrap() http.ResponseWriter }:
			inner = found.Unwrap()
		default:
			return w
		}
	}
}

type hijacker struct {
	http.ResponseWriter
	inner http.Hijacker
	show  func(net.Conn)
}

func (h hijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffers, err := h.inner.Hijack()
	if err != nil {
		return nil, nil, err
	}
	h.show(conn)
	return strictConn{conn}, buffers, nil
}

// WriteHeaderNow is how the library makes Gin send a status that it is holding back.
func (h hijacker) WriteHeaderNow() {
	if lazy, ok := h.ResponseWriter.(interface{ WriteHeaderNow() }); ok {
		lazy.WriteHeaderNow()
	}
}
