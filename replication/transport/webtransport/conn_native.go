//go:build !js

package webtransport

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"sync/atomic"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
	"github.com/quic-go/quic-go/quicvarint"
	"github.com/quic-go/webtransport-go"

	"github.com/oyako-net/oyako/replication/internal/netutil"
	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/internal/webconn"
)

// Streams carry only HTTP/3's own set-up and a server's goodbye. Low limits bound what the other side can make us buffer.
const (
	maxStreams     = 4
	maxUniStreams  = 8
	maxStreamBytes = 64 << 10
)

// nativeConn is the [webconn.BlockingConn] over a session that has a QUIC connection to itself.
type nativeConn struct {
	quic    *quic.Conn
	session *webtransport.Session
	request *http3.Stream // that opened the session; nil on clients
	sent    sendTracer
	info    transport.Info

	goodbye atomic.Pointer[error] // set by awaitGoodbye
}

func quicConfig(timeout time.Duration) *quic.Config {
	return &quic.Config{
		EnableDatagrams:                  true,
		EnableStreamResetPartialDelivery: true,
		RequireStreamCreditRelease:       true,

		HandshakeIdleTimeout:    timeout,
		MaxIdleTimeout:          timeout,
		KeepAlivePeriod:         time.Second,
		InitialPacketSize:       transport.DefaultMTU,
		DisablePathMTUDiscovery: true,
		Tracer:                  newSendTracer,

		MaxIncomingStreams:             maxStreams,
		MaxIncomingUniStreams:          maxUniStreams,
		InitialConnectionReceiveWindow: maxStreamBytes,
		MaxConnectionReceiveWindow:     maxStreamBytes,
	}
}

func newNativeConn(conn *quic.Conn, session *webtransport.Session, request *http3.Stream) *nativeConn {
	return &nativeConn{quic: conn, session: session, request: request, sent: conn.QlogTrace().(sendTracer), info: connInfo(conn.RemoteAddr().String())}
}

func (c *nativeConn) ReadLoop(deliver func([]byte)) error {
	if c.request == nil {
		go c.awaitGoodbye()
	}
	for {
		datagram, err := c.session.ReceiveDatagram(context.Background())
		if err != nil {
			return c.closeCause()
		}
		if len(datagram) <= transport.DefaultMTU {
			deliver(datagram)
		}
	}
}

func (c *nativeConn) closeCause() error {
	<-c.session.Context().Done()
	if goodbye := c.goodbye.Load(); goodbye != nil {
		return *goodbye
	}
	_, err := c.session.OpenUniStream() // fails, with the only error that says why the session ended
	if closed, ok := errors.AsType[*webtransport.SessionError](err); ok {
		if closed.ErrorCode == goodbyeCode {
			return webconn.GoodbyeError(closed.Message)
		}
		return errNoGoodbye
	}

	c.Abort() // returns once the connection has a cause
	cause := context.Cause(c.quic.Context())
	if closed, ok := errors.AsType[*quic.ApplicationError](cause); ok && closed.ErrorCode == goodbyeCode {
		return webconn.GoodbyeError(closed.ErrorMessage)
	}
	if _, ok := errors.AsType[*quic.IdleTimeoutError](cause); ok {
		return webconn.ErrTimeout
	}
	return err
}

// Write waits until congestion control has let the datagram go, so that the
// next ones wait where they can still be dropped.
func (c *nativeConn) Write(datagram []byte) {
	if c.session.SendDatagram(datagram) != nil {
		return
	}
	select {
	case <-c.sent:
	case <-c.session.Context().Done():
	}
}

func (c *nativeConn) Abort() { closeQUIC(c.quic) }

func closeQUIC(conn *quic.Conn) {
	_ = conn.CloseWithError(quic.ApplicationErrorCode(http3.ErrCodeNoError), "")
}

// Info budgets three quarters of a congestion window per round trip. The rest
// is for headers, and for the window's shrinking by 30% at each loss.
func (c *nativeConn) Info() transport.Info {
	stats := c.quic.ConnectionStats()
	roundTrip := max(stats.SmoothedRTT, time.Millisecond)
	info := c.info
	info.Budget = int(min(0.75*float64(stats.CongestionWindow)/roundTrip.Seconds(), math.MaxInt32))
	return info
}

// SendGoodbye closes the session with the reason. A browser handles that even while its page is
// suspended, and QUIC resends it if lost. The other side should then close the QUIC connection.
// If it is slow, or is saying goodbye itself, this side closes it, with the reason again.
func (c *nativeConn) SendGoodbye(reason string) {
	netutil.Sleep(c.quic.Context(), goodbyeDelay)
	switch {
	case c.request == nil: // a client
		_ = c.session.CloseWithError(goodbyeCode, reason)
	case c.streamReason(reason):
		return
	default:
		c.writeClose(reason)
	}
	netutil.Sleep(c.quic.Context(), 100*time.Millisecond+6*c.quic.ConnectionStats().SmoothedRTT)
	_ = c.quic.CloseWithError(goodbyeCode, reason)
}

// streamReason sends a server's reason as a stream, and reports whether the client closed the session in response.
func (c *nativeConn) streamReason(reason string) (closed bool) {
	deadline := time.Now().Add(webconn.Linger / 2)
	ctx, cancel := context.WithDeadline(c.session.Context(), deadline)
	defer cancel()
	// A client's limits for the session may hold up the stream, or a part of its bytes.
	if stream, err := c.session.OpenUniStreamSync(ctx); err == nil {
		_ = stream.SetWriteDeadline(deadline)
		if _, err := io.WriteString(stream, reason); err == nil {
			_ = stream.Close() // tells the client that it has the whole reason
		}
	}
	<-ctx.Done()
	return c.session.Context().Err() != nil
}

// writeClose writes a server's close message itself. The library would send
// STOP_SENDING ahead of it, at which Chromium reports a lost connection and no reason.
func (c *nativeConn) writeClose(reason string) {
	const closeSessionCapsule = 0x2843
	message := append(binary.BigEndian.AppendUint32(nil, goodbyeCode), reason...)
	_ = http3.WriteCapsule(quicvarint.NewWriter(c.request), closeSessionCapsule, message)
	_ = c.request.Close()
}

// awaitGoodbye ends a client's connection once the server has streamed its reason.
func (c *nativeConn) awaitGoodbye() {
	stream, err := c.session.AcceptUniStream(c.quic.Context())
	if err != nil {
		return
	}
	if reason, err := io.ReadAll(io.LimitReader(stream, transport.MaxReason)); err == nil {
		c.goodbye.Store(new(webconn.GoodbyeError(string(reason))))
		c.Abort()
	}
}
