//go:build !js

package webtransport

import (
	"context"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/qlog"
	"github.com/quic-go/quic-go/qlogwriter"

	"github.com/oyako-net/oyako/replication/internal/netutil"
)

// sendTracer signals that a datagram has left quic-go's send queue. That queue holds 32, a
// second's worth on a lossy path, and never drops stale ones. The connection's qlog trace
// is the only way to observe it.
type sendTracer chan struct{}

func newSendTracer(context.Context, bool, quic.ConnectionID) qlogwriter.Trace {
	return make(sendTracer, 1)
}

func (t sendTracer) RecordEvent(event qlogwriter.Event) {
	switch event := event.(type) {
	case qlog.PacketSent:
		for _, frame := range event.Frames {
			if _, ok := frame.Frame.(*qlog.DatagramFrame); ok {
				netutil.Signal(t)
			}
		}
	case qlog.DatagramDropped:
		if event.Direction == qlog.DirectionSending {
			netutil.Signal(t)
		}
	}
}

func (t sendTracer) AddProducer() qlogwriter.Recorder { return t }
func (sendTracer) SupportsSchemas(string) bool        { return false }
func (sendTracer) Close() error                       { return nil }
