package udp

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestConnectionFollowsTheClient(t *testing.T) {
	n := newNetwork(t, nil)
	h, far := n.connect(nil)
	h.addr = netip.MustParseAddrPort("[2001:db8::1]:6000")
	require.NoError(t, h.conn.Send([]byte("from the train")))
	n.flush()
	assert.Equal(t, []string{"from the train"}, received(far))
	assert.Equal(t, "[2001:db8::1]:6000", far.Info().Remote)
	assert.Equal(t, 72, far.Info().Overhead)
	n.requireWorks(h, far)
}

func TestConnectionFollowsAnIdleClientUnderLoss(t *testing.T) {
	n := newNetwork(t, nil)
	h, far := n.connect(nil)
	h.addr = hostAddr(50)
	seen := map[flightClass]int{}
	n.copies = func(f flight) int {
		class := flightClass{f.to, f.kind()}
		seen[class]++
		return min(seen[class]-1, 1) // the first of each is lost
	}
	n.run(3 * time.Second)
	n.copies = nil
	n.requireWorks(h, far)
}

type flightClass struct {
	to   netip.AddrPort
	kind kind
}

func TestStragglerDoesNotMoveTheConnectionBack(t *testing.T) {
	n := newNetwork(t, nil)
	h, far := n.connect(nil)
	straggler := n.intercept(h.conn, "late")
	h.addr = hostAddr(50)
	require.NoError(t, h.conn.Send([]byte("moved on")))
	n.flush()
	n.deliver(straggler)
	assert.Empty(t, drain(n.server.outbox, serverAddr))
	assert.Equal(t, []string{"moved on", "late"}, received(far))
}

func TestForgedAddressGetsNoMoreThanItSent(t *testing.T) {
	n := newNetwork(t, nil)
	h, far := n.connect(nil)
	victim, balance, pings := hostAddr(50), 0, 0
	for range 100 {
		forged := n.intercept(h.conn, "")
		forged.from, n.log = victim, nil
		n.deliver(forged)
		balance += len(forged.data)
		require.NoError(t, far.Send(make([]byte, 1000)))
		n.run(tickInterval)

		for _, f := range n.log {
			if f.to == victim {
				require.Equal(t, kindPing, f.kind())
				balance -= len(f.data)
				pings++
			}
		}
		require.GreaterOrEqual(t, balance, 0)
		require.Len(t, received(h.conn), 1)
	}
	assert.Positive(t, pings)
}

func TestTokenProvesOnlyTheAddressItWasSentTo(t *testing.T) {
	n := newNetwork(t, nil)
	h, far := n.connect(nil)
	own, victim := hostAddr(50), hostAddr(51)
	pong := func(from netip.AddrPort, t token) {
		n.deliver(flight{from, serverAddr, h.conn.session.seal(nil, kindPong, t[:])})
	}
	pong(own, blankToken)
	learnt := far.migration.token
	pong(victim, learnt)
	pong(victim, learnt)
	pong(victim, blankToken)
	assert.Equal(t, h.addr.String(), far.Info().Remote)
}
