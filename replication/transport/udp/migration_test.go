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
	h, serverSide := n.connect(nil)
	h.addr = netip.MustParseAddrPort("[2001:db8::1]:6000")
	require.NoError(t, h.conn.Send([]byte("from the train")))
	n.flush()
	assert.Equal(t, []string{"from the train"}, received(serverSide))
	assert.Equal(t, "[2001:db8::1]:6000", serverSide.Info().Remote)
	assert.Equal(t, 72, serverSide.Info().Overhead)
	n.requireWorks(h, serverSide)
}

func TestConnectionFollowsAnIdleClientUnderLoss(t *testing.T) {
	n := newNetwork(t, nil)
	h, serverSide := n.connect(nil)
	h.addr = hostAddr(50)
	seen := map[datagramClass]int{}
	n.copies = func(f sentDatagram) int {
		class := datagramClass{f.to, f.kind()}
		seen[class]++
		return min(seen[class]-1, 1) // the first of each is lost
	}
	n.run(3 * time.Second)
	n.copies = nil
	n.requireWorks(h, serverSide)
}

type datagramClass struct {
	to   netip.AddrPort
	kind datagramKind
}

func TestStragglerDoesNotMoveTheConnectionBack(t *testing.T) {
	n := newNetwork(t, nil)
	h, serverSide := n.connect(nil)
	straggler := n.intercept(h.conn, "late")
	h.addr = hostAddr(50)
	require.NoError(t, h.conn.Send([]byte("moved on")))
	n.flush()
	n.deliver(straggler)
	assert.Empty(t, drain(n.server.scheduler, serverAddr))
	assert.Equal(t, []string{"moved on", "late"}, received(serverSide))
}

func TestForgedAddressGetsNoMoreThanItSent(t *testing.T) {
	n := newNetwork(t, nil)
	h, serverSide := n.connect(nil)
	victim, balance, pings := hostAddr(50), 0, 0
	for range 100 {
		forged := n.intercept(h.conn, "")
		forged.from, n.log = victim, nil
		n.deliver(forged)
		balance += len(forged.data)
		require.NoError(t, serverSide.Send(make([]byte, 1000)))
		n.run(timerInterval)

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
	h, serverSide := n.connect(nil)
	own, victim := hostAddr(50), hostAddr(51)
	pong := func(from netip.AddrPort, t pingToken) {
		n.deliver(sentDatagram{from, serverAddr, h.conn.cipher.seal(nil, kindPong, t[:])})
	}
	pong(own, zeroToken)
	learnt := serverSide.migration.token
	pong(victim, learnt)
	pong(victim, learnt)
	pong(victim, zeroToken)
	assert.Equal(t, h.addr.String(), serverSide.Info().Remote)
}
