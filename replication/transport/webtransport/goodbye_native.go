//go:build !js

package webtransport

import (
	"context"
	"encoding/binary"
	"io"
	"time"

	"github.com/quic-go/quic-go/http3"
	"github.com/quic-go/quic-go/quicvarint"

	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/internal/link"
)

// Goodbye closes the session, which a browser understands even while its page rests, and
// QUIC resends if lost. A peer that hears it closes the connection; one that is saying
// goodbye itself never will, and one that is slow finds the reason in our closing it.
func (w *nativeWire) Goodbye(reason string) {
	pause(w.conn.Context(), goodbyeDelay)
	switch {
	case w.request == nil:
		_ = w.session.CloseWithError(goodbyeCode, reason)
	case w.streamReason(reason):
		return
	default:
		w.writeClose(reason)
	}
	pause(w.conn.Context(), 100*time.Millisecond+6*w.conn.ConnectionStats().SmoothedRTT)
	_ = w.conn.CloseWithError(goodbyeCode, reason)
}

// streamReason reports whether the client has hung up in answer.
func (w *nativeWire) streamReason(reason string) (heard bool) {
	if stream, err := w.session.OpenUniStream(); err == nil {
		_, _ = io.WriteString(stream, reason)
		_ = stream.Close()
		pause(w.session.Context(), link.Linger/2)
	}
	return w.session.Context().Err() != nil
}

// writeClose writes a server's close message itself. The library would send
// STOP_SENDING ahead of it, at which Chromium reports a lost connection and no reason.
func (w *nativeWire) writeClose(reason string) {
	const closeSessionCapsule = 0x2843
	message := append(binary.BigEndian.AppendUint32(nil, goodbyeCode), reason...)
	_ = http3.WriteCapsule(quicvarint.NewWriter(w.request), closeSessionCapsule, message)
	_ = w.request.Close()
}

// awaitGoodbye hangs up once a server has streamed its reason.
func (w *nativeWire) awaitGoodbye() {
	stream, err := w.session.AcceptUniStream(w.conn.Context())
	if err != nil {
		return
	}
	if reason, err := io.ReadAll(io.LimitReader(stream, transport.MaxReason)); err == nil {
		w.goodbye.Store(new(link.Goodbye(string(reason))))
		w.Abort()
	}
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
