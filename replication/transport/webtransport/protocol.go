package webtransport

import (
	"errors"
	"time"

	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/internal/webconn"
)

// A session carries each datagram as it is. A goodbye is the session's close message with
// goodbyeCode, which distinguishes it from a closed tab. Chromium sometimes reports a close
// message as a lost connection, so a server first sends the reason as a unidirectional
// stream, and the client closes the session when it has read that.
const goodbyeCode = 0x6f79

var errNoGoodbye = errors.New("the session ended without a goodbye")

// Sizes in bytes.
const (
	udpHeaderSize = 8
	// quicOverhead is typical: flags, connection id, packet number, frame header, session id and tag.
	quicOverhead = 1 + 4 + 2 + 3 + 1 + 16
	// maxPayload fits the smallest packet that QUIC allows, under the longest connection id.
	maxPayload = transport.DefaultMTU - 40
)

// goodbyeDelay keeps a goodbye behind the last datagrams, which take another
// route through the receiver and are discarded once the session has closed.
const goodbyeDelay = 10 * time.Millisecond

func connInfo(remote string) transport.Info {
	return transport.Info{
		Transport:  "webtransport",
		Remote:     remote,
		MaxPayload: maxPayload,
		Overhead:   webconn.IPHeaderSize(remote) + udpHeaderSize + quicOverhead,
	}
}
