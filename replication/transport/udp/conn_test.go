package udp

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/replication/transport"
)

func TestInfo(t *testing.T) {
	h, serverSide := newNetwork(t, nil).connect(nil)
	assert.Equal(t, transport.Info{Transport: "udp", Remote: "192.0.2.1:7777", MaxPayload: 1176, Overhead: 52}, h.conn.Info())
	assert.Equal(t, h.addr.String(), serverSide.Info().Remote)
	assert.GreaterOrEqual(t, transport.MinMTU-sealOverhead, transport.MinPayload)
}

func TestSendTakesACopyOfAnySizeThatFits(t *testing.T) {
	n := newNetwork(t, nil)
	h, serverSide := n.connect(nil)
	buffer := []byte("a secret")
	require.NoError(t, serverSide.Send(buffer))
	clear(buffer)
	require.NoError(t, serverSide.Send(nil))
	assert.ErrorIs(t, serverSide.Send(make([]byte, serverSide.Info().MaxPayload+1)), transport.ErrTooLarge)
	n.flush()
	assert.Equal(t, []string{"a secret", ""}, received(h.conn))
	assert.NotContains(t, string(n.logged(kindData)[0].data), "secret")
}

func TestIdleConnectionStaysUpWhateverEachTimeout(t *testing.T) {
	for _, timeouts := range [][2]time.Duration{{0, 0}, {minTimeout, time.Hour}, {time.Hour, minTimeout}} {
		n := newNetwork(t, &ListenOptions{Timeout: timeouts[0]})
		h, serverSide := n.connect(&DialOptions{Timeout: timeouts[1]})
		n.run(5 * time.Minute)
		n.requireWorks(h, serverSide)
	}
}

func TestBusyConnectionSendsNoPings(t *testing.T) {
	n := newNetwork(t, nil)
	h, serverSide := n.connect(nil)
	n.log = nil
	for range 50 {
		n.run(timerInterval)
		n.requireWorks(h, serverSide)
	}
	assert.Empty(t, n.logged(kindPing))
}

func TestSilenceTimesOut(t *testing.T) {
	n := newNetwork(t, nil)
	h, serverSide := n.connect(nil)
	n.copies = loseAll
	n.run(10*time.Second - timerInterval)
	require.NoError(t, errors.Join(closeError(h.conn), closeError(serverSide)))

	n.run(timerInterval)
	for _, err := range []error{closeError(h.conn), closeError(serverSide), serverSide.Send(nil)} {
		assert.ErrorIs(t, err, transport.ErrClosed)
		assert.ErrorContains(t, err, "timed out after 10s")
		assert.NotErrorAs(t, err, new(*transport.GoodbyeError))
	}
	assert.Empty(t, n.server.byID)
}

func TestGoodbyeFollowsWhatWasQueued(t *testing.T) {
	n := newNetwork(t, nil)
	h, serverSide := n.connect(nil)
	require.NoError(t, errors.Join(serverSide.Send([]byte("one")), serverSide.Send([]byte("two")), serverSide.Close("kicked"), serverSide.Close("again")))
	assert.ErrorIs(t, serverSide.Send(nil), transport.ErrClosed)
	assert.NotErrorAs(t, closeError(serverSide), new(*transport.GoodbyeError))

	n.run(time.Second)
	assert.Equal(t, []string{"one", "two"}, received(h.conn))
	requireGoodbye(t, closeError(h.conn), "kicked")
	requireGoodbye(t, h.conn.Send(nil), "kicked")
	assert.Len(t, n.logged(kindGoodbye), goodbyeCopies)
	assert.Empty(t, n.server.byID)
}

func TestGoodbyeOutlastsABurstOfLoss(t *testing.T) {
	n := newNetwork(t, nil)
	h, serverSide := n.connect(nil)
	require.NoError(t, serverSide.Close(""))
	n.copies = loseAll
	n.run(timerInterval)
	n.copies = nil
	n.run(timerInterval)
	requireGoodbye(t, closeError(h.conn), "")
}

func TestLongReasonIsCutBetweenCharacters(t *testing.T) {
	n := newNetwork(t, &ListenOptions{MTU: transport.MinMTU})
	h, serverSide := n.connect(nil)
	require.NoError(t, h.conn.Close(strings.Repeat("丼", 1000)))
	n.flush()
	requireGoodbye(t, closeError(serverSide), strings.Repeat("丼", transport.MaxReason/3))
}

func TestUnreadConnectionDropsOnlyItsOwn(t *testing.T) {
	n := newNetwork(t, nil)
	flooder, unread := n.connect(nil)
	h, serverSide := n.connect(nil)
	for i := range 4 * queueLimit {
		require.NoError(t, flooder.conn.Send([]byte(strconv.Itoa(i))))
		n.flush()
	}
	n.requireWorks(h, serverSide)
	assert.Len(t, received(unread), queueLimit)
	n.requireWorks(flooder, unread)
}

func TestConnectionsTakeTurnsAtTheSocket(t *testing.T) {
	n := newNetwork(t, nil)
	_, busy := n.connect(nil)
	h, quiet := n.connect(nil)
	for range 4 * queueLimit {
		require.NoError(t, busy.Send([]byte("flood")))
	}
	require.NoError(t, quiet.Send([]byte("state")))
	sent := drain(n.server.scheduler, serverAddr)
	assert.Len(t, sent, queueLimit+1)
	assert.Equal(t, 1, slices.IndexFunc(sent, func(f sentDatagram) bool { return f.to == h.addr }))
}

// exchanger returns a function that carries one datagram each way, reusing its buffers.
func exchanger(n *network, h *host, serverSide *conn, size int) func() (bytes int) {
	payload, batch := make([]byte, size), make([]packet, 2)
	carry := func(from, to *conn, source route, p endpoint) int {
		_ = from.Send(payload)
		for _, packet := range batch[:from.scheduler.fill(batch)] {
			p.receive(n.now, source, packet.data)
		}
		got, _ := to.Receive()
		return len(got)
	}
	return func() int {
		return carry(h.conn, serverSide, route{remote: h.addr}, n.server) + carry(serverSide, h.conn, route{remote: serverAddr}, h.client)
	}
}

func TestSteadyStateAllocatesNothing(t *testing.T) {
	n := newNetwork(t, nil)
	h, serverSide := n.connect(nil)
	exchange := exchanger(n, h, serverSide, 1000)
	require.Equal(t, 2000, exchange())
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		exchange()
		n.server.runTimers(n.now)
		serverSide.Info()
	}))
}

func TestUnprovenHelloAllocatesNothing(t *testing.T) {
	n, h, batch := newNetwork(t, nil), numberedHello(1), make([]packet, 2)
	h.cookie[0] = 1
	datagram, replies := h.bytes(), 0
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		n.server.receive(n.now, route{remote: hostAddr(1)}, datagram)
		replies += n.server.scheduler.fill(batch)
	}))
	assert.Equal(t, 101, replies)
}
