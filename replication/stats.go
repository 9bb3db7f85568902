package replication

import (
	"time"

	"github.com/oyako-net/oyako/replication/internal/session"
)

// Stats describes one side of a connection. Counts run from the start of the session.
type Stats struct {
	// Transport names the type of connection, such as "udp".
	Transport string
	// RTT is the smoothed round trip, and Jitter its mean deviation.
	RTT, Jitter time.Duration
	// Loss is the share of this side's recent datagrams that did not arrive.
	Loss float64

	Sent, Received Traffic
	// Budget is how many bytes a second this side may send at present. Congestion lowers it.
	Budget int
	// Dropped counts datagrams that were malformed, too far ahead or beyond the [Limits].
	Dropped int64
	// Undelivered counts messages that arrived, but had no handler, entity or valid body.
	Undelivered int64

	// On the server: the ticks at which one of the client's inputs was due, and those at which it had not come.
	Inputs, LateInputs int64
	// DroppedInputs counts the ticks whose presses and sums were given up on. A client counts those for
	// which it got no acknowledgement, and the server those that came more than about a second late.
	DroppedInputs int64
	// On the server: how often a value that the client writes was replaced.
	Overruled int64
	// On the server: the part of Sent.Payload that is versions, numbers and acks, ahead of state.
	HeaderBytes int64

	// On a client: how often the server proved a prediction wrong, and the ticks that were run again.
	Corrections, ReplayedTicks int64
	// On a client: how far its ticks run ahead of the snapshots that are arriving, and how far behind them others
	// are shown. Delay includes the mean of the further delay of entities that a short budget sends seldom.
	Lead, Delay time.Duration
	// On a client: by how much its inputs are put off at present. See ClientOptions.InputDelay.
	InputDelay time.Duration
}

// Traffic counts one direction.
type Traffic struct {
	Datagrams int64
	// Payload is the bytes handed to the transport. Bytes adds IP, UDP or TCP, and encryption.
	Payload, Bytes int64
}

func statsOf(s *session.Session) Stats {
	l := s.Link
	return Stats{
		Transport: s.Info.Transport, RTT: l.RTT, Jitter: l.Jitter, Loss: l.Loss, Budget: l.Budget, Dropped: s.Dropped, Undelivered: s.Undelivered,
		Sent:     Traffic{l.DatagramsSent, l.PayloadSent, l.BytesSent},
		Received: Traffic{l.DatagramsReceived, l.PayloadReceived, l.BytesReceived},
	}
}
