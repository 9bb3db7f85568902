package udp

import (
	"bytes"
	"iter"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// damaged yields f cut at every length, with one bit of each byte flipped, and a byte too long.
func damaged(f sentDatagram) iter.Seq[sentDatagram] {
	return func(yield func(sentDatagram) bool) {
		for i := range f.data {
			flipped := bytes.Clone(f.data)
			flipped[i] ^= 1 << (i % 8)
			if !yield(sentDatagram{f.from, f.to, f.data[:i]}) || !yield(sentDatagram{f.from, f.to, flipped}) {
				return
			}
		}
		yield(sentDatagram{f.from, f.to, append(bytes.Clone(f.data), 0)})
	}
}

// connState is all that a datagram could change in a connection.
type connState struct {
	window    replayWindow
	route     route
	keepAlive keepAlive
	migration migration
	waiting   int
	scheduled bool
	err       error
}

func stateOf(c *conn) connState {
	return connState{c.cipher.window, c.route, c.keepAlive, c.migration, c.in.length, c.scheduled, c.err}
}

// requireHarmless delivers datagrams from their own and from another address, a
// little later, so that one which counts as a sign of life is caught.
func (n *network) requireHarmless(h *host, serverSide *conn, datagrams iter.Seq[sentDatagram]) {
	n.tb.Helper()
	before := []connState{stateOf(h.conn), stateOf(serverSide)}
	n.now = n.now.Add(time.Millisecond)
	for f := range datagrams {
		n.deliver(f)
		n.deliver(sentDatagram{hostAddr(999), f.to, f.data})
	}
	require.Equal(n.tb, before, []connState{stateOf(h.conn), stateOf(serverSide)})
	require.Len(n.tb, n.server.byID, 1)
	require.Empty(n.tb, n.server.backlog.ready)
}

func TestDamagedDatagramsChangeNothing(t *testing.T) {
	n := newNetwork(t, nil)
	h, serverSide := n.connect(nil)
	for from, to := range map[*conn]*conn{h.conn: serverSide, serverSide: h.conn} {
		f := n.intercept(from, "whole")
		n.requireHarmless(h, serverSide, damaged(f))
		n.deliver(f)
		assert.Equal(t, []string{"whole"}, received(to))
	}
}

func TestKindCannotBeSwapped(t *testing.T) {
	n := newNetwork(t, nil)
	h, serverSide := n.connect(nil)
	f := n.intercept(h.conn, "8 bytes.")
	n.requireHarmless(h, serverSide, func(yield func(sentDatagram) bool) {
		for _, k := range []datagramKind{kindPing, kindPong, kindGoodbye} {
			f.data[0] = byte(k)
			yield(f)
		}
	})
}

func TestDamagedDatagramsDoNotSpoilAHandshake(t *testing.T) {
	n, seen := newNetwork(t, nil), map[datagramKind]int{}
	n.copies = func(f sentDatagram) int {
		// Each step of the handshake is preceded by its damaged copies.
		seen[f.kind()]++
		if seen[f.kind()] <= 2 {
			for d := range damaged(f) {
				n.deliver(d)
			}
		}
		return 1
	}
	h := n.dial(nil)
	n.run(time.Second)
	require.NoError(t, h.err)
	require.Len(t, n.server.backlog.ready, 1)
	n.requireWorks(h, n.accept())
}

func TestReplayedAndReflectedDatagramsChangeNothing(t *testing.T) {
	n := newNetwork(t, nil)
	h, serverSide := n.connect(nil)
	n.run(3 * time.Second)
	n.requireWorks(h, serverSide)
	n.requireHarmless(h, serverSide, func(yield func(sentDatagram) bool) {
		for _, f := range n.log {
			yield(f)
			yield(sentDatagram{f.to, f.from, f.data})
		}
	})
}

func TestReplayOfAWholeConnectionIsNeverAccepted(t *testing.T) {
	n := newNetwork(t, nil)
	h, _ := n.connect(nil)
	require.NoError(t, h.conn.Close(""))
	n.run(time.Second)
	for _, f := range n.log {
		n.deliver(f)
	}
	n.run(defaultTimeout)
	assert.Empty(t, n.server.backlog.ready)
	assert.Empty(t, n.server.byID)
}

func TestRandomDatagramsChangeNothing(t *testing.T) {
	n := newNetwork(t, nil)
	h, serverSide := n.connect(nil)
	source := rand.NewChaCha8([32]byte{})
	random := rand.New(source)
	n.requireHarmless(h, serverSide, func(yield func(sentDatagram) bool) {
		for range 5000 {
			data := make([]byte, random.IntN(200))
			_, _ = source.Read(data)
			// A real start gets it past the first checks.
			model := n.log[random.IntN(len(n.log))]
			copy(data, model.data[:random.IntN(headerSize+2)])
			yield(sentDatagram{model.from, model.to, data})
		}
	})
	n.requireWorks(h, serverSide)
}

func TestPeerThatBreaksTheRulesIsIgnored(t *testing.T) {
	n := newNetwork(t, nil)
	h, serverSide := n.connect(nil)
	for k, size := range map[datagramKind]int{kindData: 1177, kindPing: tokenSize - 1, kindPong: tokenSize + 1} {
		n.deliver(sentDatagram{h.addr, serverAddr, h.conn.cipher.seal(nil, k, make([]byte, size))})
	}
	assert.Empty(t, drain(n.server.scheduler, serverAddr))
	n.requireWorks(h, serverSide)
}
