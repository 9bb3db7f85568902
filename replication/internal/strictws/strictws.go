package strictws

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
)

// readStrict turns io.EOF into an error. Package coder/websocket takes io.EOF for the end of the
// message that it is reading, and would deliver half a message as a whole one.
func readStrict(r io.Reader, b []byte) (int, error) {
	n, err := r.Read(b)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// strictConn and strictBody are a server's and a client's byte stream, read with readStrict.
type strictConn struct{ net.Conn }

func (c strictConn) Read(b []byte) (int, error) { return readStrict(c.Conn, b) }

type strictBody struct{ io.ReadWriteCloser }

func (c strictBody) Read(b []byte) (int, error) { return readStrict(c.ReadWriteCloser, b) }

// Transport wraps a client's byte stream, which is the body of the upgrade's response.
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

// ResponseWriter wraps a server's byte stream, and calls onHijack with it when the library takes it.
// If w cannot be hijacked it is returned as it is, so that the library refuses it before it sends status 101.
func ResponseWriter(w http.ResponseWriter, onHijack func(net.Conn)) http.ResponseWriter {
	for inner := w; ; {
		switch found := inner.(type) {
		case http.Hijacker:
			return hijacker{w, found, onHijack}
		case interface{ Unwrap() http.ResponseWriter }:
			inner = found.Unwrap()
		default:
			return w
		}
	}
}

// hijacker is a response whose Hijack returns a strictConn.
type hijacker struct {
	http.ResponseWriter
	inner    http.Hijacker
	onHijack func(net.Conn)
}

func (h hijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffers, err := h.inner.Hijack()
	if err != nil {
		return nil, nil, err
	}
	h.onHijack(conn)
	return strictConn{conn}, buffers, nil
}

// WriteHeaderNow is how the library makes Gin send a status that it is holding back.
func (h hijacker) WriteHeaderNow() {
	if lazy, ok := h.ResponseWriter.(interface{ WriteHeaderNow() }); ok {
		lazy.WriteHeaderNow()
	}
}
