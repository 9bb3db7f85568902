//go:build !js

package webtransport

import (
	"context"
	"errors"
	"math"
	"sync/atomic"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
	"github.com/quic-go/webtransport-go"

	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/internal/link"
)

// nativeWire is the [link.Wire] over a session that has a QUIC connection to itself.
type nativeWire struct {
	conn    *quic.Conn
	session *webtransport.Session
	request *http3.Stream // that opened the session; nil on clients
	left    departures
	info    transport.Info

	goodbye atomic.Pointer[error] // from a server's stream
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
		Tracer:                  traceDepartures,

		// Streams carry only HTTP/3's own set-up, so a peer can park little in them.
		MaxIncomingStreams:             4,
		MaxIncomingUniStreams:          8,
		InitialConnectionReceiveWindow: 64 << 10,
		MaxConnectionReceiveWindow:     64 << 10,
	}
}

func newNativeWire(conn *quic.Conn, session *webtransport.Session, request *http3.Stream) *nativeWire {
	return &nativeWire{conn: conn, session: session, request: request, left: conn.QlogTrace().(departures), info: describe(conn.RemoteAddr().String())}
}

func (w *nativeWire) Run(deliver func([]byte)) error {
	if w.request == nil {
		go w.awaitGoodbye()
	}
	for {
		datagram, err := w.session.ReceiveDatagram(context.Background())
		if err != nil {
			return w.whyEnded()
		}
		if len(datagram) <= transport.DefaultMTU {
			deliver(datagram)
		}
	}
}

func (w *nativeWire) whyEnded() error {
	<-w.session.Context().Done()
	if goodbye := w.goodbye.Load(); goodbye != nil {
		return *goodbye
	}
	_, err := w.session.OpenUniStream() // fails, and is the library's way to say why
	if closed, ok := errors.AsType[*webtransport.SessionError](err); ok {
		if closed.ErrorCode == goodbyeCode {
			return link.Goodbye(closed.Message)
		}
		return errNoGoodbye
	}

	w.Abort() // returns once the connection has a cause
	cause := context.Cause(w.conn.Context())
	if closed, ok := errors.AsType[*quic.ApplicationError](cause); ok && closed.ErrorCode == goodbyeCode {
		return link.Goodbye(closed.ErrorMessage)
	}
	if _, ok := errors.AsType[*quic.IdleTimeoutError](cause); ok {
		return link.ErrTimeout
	}
	return err
}

// Write waits until congestion control has let the datagram go, so that the
// next ones wait where they can still be dropped.
func (w *nativeWire) Write(datagram []byte) {
	if w.session.SendDatagram(datagram) != nil {
		return
	}
	select {
	case <-w.left:
	case <-w.session.Context().Done():
	}
}

func (w *nativeWire) Abort() { hangUp(w.conn) }

func hangUp(conn *quic.Conn) {
	_ = conn.CloseWithError(quic.ApplicationErrorCode(http3.ErrCodeNoError), "")
}

// Info budgets three quarters of a congestion window per round trip. The rest
// is for headers, and for the window's shrinking by 30% at each loss.
func (w *nativeWire) Info() transport.Info {
	stats := w.conn.ConnectionStats()
	roundTrip := max(stats.SmoothedRTT, time.Millisecond)
	info := w.info
	info.Budget = int(min(0.75*float64(stats.CongestionWindow)/roundTrip.Seconds(), math.MaxInt32))
	return info
}
