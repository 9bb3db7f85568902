//go:build !js

package webtransport

import (
	"context"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/qlog"
	"github.com/quic-go/quic-go/qlogwriter"
)

// departures signals that a datagram has left quic-go's send queue. That queue
// holds 32, a second's worth on a lossy path, and never drops the stale ones;
// the connection's trace is the only place where its progress shows.
type departures chan struct{}

func traceDepartures(context.Context, bool, quic.ConnectionID) qlogwriter.Trace {
	return make(departures, 1)
}

func (d departures) RecordEvent(event qlogwriter.Event) {
	switch event := event.(type) {
	case qlog.PacketSent:
		for _, frame := range event.Frames {
			if _, ok := frame.Frame.(*qlog.DatagramFrame); ok {
				d.signal()
			}
		}
	case qlog.DatagramDropped:
		if event.Direction == qlog.DirectionSending {
			d.signal()
		}
	}
}

func (d departures) signal() {
	select {
	case d <- struct{}{}:
	default:
	}
}

func (d departures) AddProducer() qlogwriter.Recorder { return d }
func (departures) SupportsSchemas(string) bool        { return false }
func (departures) Close() error                       { return nil }
