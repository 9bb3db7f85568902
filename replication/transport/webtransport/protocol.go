package webtransport

import (
	"errors"
	"time"

	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/internal/link"
)

// A session carries each datagram as it is. A goodbye is the session's close message
// with goodbyeCode, which tells it from a tab that went away. A server first sends the
// reason as a unidirectional stream, at whose end the client hangs up: Chromium now
// and then reports a close message as a lost connection.
const goodbyeCode = 0x6f79

var errNoGoodbye = errors.New("the session ended without a goodbye")

// Sizes in bytes.
const (
	udpHeader = 8
	// quicHeader is typical: flags, connection id, packet number, frame header, session id and tag.
	quicHeader = 1 + 4 + 2 + 3 + 1 + 16
	// maxPayload fits the smallest packet that QUIC allows, under the longest connection id.
	maxPayload = transport.DefaultMTU - 40
)

// goodbyeDelay keeps a goodbye behind the last datagrams, which take another
// route through the receiver and are discarded once the session has closed.
const goodbyeDelay = 10 * time.Millisecond

func describe(remote string) transport.Info {
	return transport.Info{
		Transport:  "webtransport",
		Remote:     remote,
		MaxPayload: maxPayload,
		Overhead:   link.IPHeader(remote) + udpHeader + quicHeader,
	}
}
