package netsim

import (
	"encoding/binary"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/replication/transport"
)

func dialAndAccept(t testing.TB, n *Network) (client *Conn, server transport.Conn) {
	t.Helper()
	client = n.Dial()
	server, err := n.Listener().Accept()
	require.NoError(t, err)
	require.NotNil(t, server)
	return client, server
}

func sendNumbers(t testing.TB, c transport.Conn, numbers ...int) {
	t.Helper()
	for _, number := range numbers {
		require.NoError(t, c.Send(binary.BigEndian.AppendUint32(nil, uint32(number))))
	}
}

func receiveNumbers(c transport.Conn) (numbers []int, err error) {
	for {
		datagram, err := c.Receive()
		if datagram == nil {
			return numbers, err
		}
		numbers = append(numbers, int(binary.BigEndian.Uint32(datagram)))
	}
}

// assertReceives reads all that is waiting, and then expects end: nil while c is open.
func assertReceives(t *testing.T, c transport.Conn, end error, want ...int) {
	t.Helper()
	got, err := receiveNumbers(c)
	assert.Equal(t, want, got)
	assert.Equal(t, end, err)
}

func TestPerfectNetworkDeliversAtOnce(t *testing.T) {
	client, server := dialAndAccept(t, NewNetwork(1, Conditions{}))
	sendNumbers(t, client, 1, 2, 3)
	sendNumbers(t, server, 4)
	assertReceives(t, server, nil, 1, 2, 3)
	assertReceives(t, client, nil, 4)
}

func TestDatagramsAreCopiedAndValidUntilTheNextReceive(t *testing.T) {
	client, server := dialAndAccept(t, NewNetwork(1, Conditions{}))
	buffer := []byte("one")
	require.NoError(t, client.Send(buffer))
	copy(buffer, "two")
	held, _ := server.Receive()
	require.NoError(t, client.Send(buffer))
	assert.Equal(t, "one", string(held))

	require.NoError(t, server.Send(nil))
	empty, _ := client.Receive()
	assert.Equal(t, []byte{}, empty)
}

func TestOnlyAdvanceMovesTime(t *testing.T) {
	n := NewNetwork(1, Conditions{})
	start := n.Now()
	n.Advance(time.Hour)
	assert.Equal(t, time.Hour, n.Now().Sub(start))
	assert.Panics(t, func() { n.Advance(-1) })
}

func TestMTUAppliesToLaterDials(t *testing.T) {
	n := NewNetwork(1, Conditions{})
	early, _ := dialAndAccept(t, n)
	n.SetMTU(transport.MinMTU)
	late, server := dialAndAccept(t, n)

	assert.Equal(t, 1176, early.Info().MaxPayload)
	assert.Equal(t, transport.Info{Transport: "netsim", Remote: "client-2", MaxPayload: 484, Overhead: 52}, server.Info())
	assert.NoError(t, late.Send(make([]byte, 484)))
	assert.ErrorIs(t, late.Send(make([]byte, 485)), transport.ErrTooLarge)
	assert.Panics(t, func() { n.SetMTU(transport.MinMTU - 1) })
}

func TestConditionsOfOneConnectionAndOfAll(t *testing.T) {
	n := NewNetwork(1, Conditions{})
	early, earlyServer := dialAndAccept(t, n)
	n.SetConditions(Conditions{Loss: 1})
	late, lateServer := dialAndAccept(t, n)
	sendNumbers(t, early, 1)
	sendNumbers(t, lateServer, 1)
	late.SetConditions(Conditions{})
	sendNumbers(t, early, 2)
	sendNumbers(t, lateServer, 2)

	assertReceives(t, earlyServer, nil)
	assertReceives(t, late, nil, 2)
}

func TestOutageDropsBothWays(t *testing.T) {
	n := NewNetwork(1, Conditions{RTT: 2 * time.Second})
	client, server := dialAndAccept(t, n)
	sendNumbers(t, client, 1) // arrives before
	n.Advance(time.Second)
	sendNumbers(t, client, 2) // would arrive during
	client.Outage(3 * time.Second)
	n.Advance(3*time.Second - 1)
	sendNumbers(t, server, 3) // sent during
	n.Advance(1)
	sendNumbers(t, server, 4)
	n.Advance(time.Second)

	assertReceives(t, server, nil, 1)
	assertReceives(t, client, nil, 4)
}

func TestGoodbyeTravelsBehindDatagrams(t *testing.T) {
	n := NewNetwork(1, Conditions{RTT: 2 * time.Second})
	client, server := dialAndAccept(t, n)
	sendNumbers(t, client, 1)
	require.NoError(t, client.Close(strings.Repeat("丼", transport.MaxReason)))
	require.NoError(t, client.Close("again"))
	assert.ErrorIs(t, client.Send(nil), transport.ErrClosed)

	n.Advance(time.Second - 1)
	sendNumbers(t, server, 2)
	assertReceives(t, server, nil)
	n.Advance(time.Second)
	assertReceives(t, server, &transport.GoodbyeError{Reason: strings.Repeat("丼", transport.MaxReason/3)}, 1)
	assert.ErrorIs(t, server.Send(nil), transport.ErrClosed)
	assertReceives(t, client, transport.ErrClosed)
}

func TestGoodbyeWaitsOutAnOutage(t *testing.T) {
	n := NewNetwork(1, Conditions{})
	client, server := dialAndAccept(t, n)
	client.Outage(time.Second)
	require.NoError(t, client.Close("bye"))
	client.Outage(2 * time.Second)
	n.Advance(2*time.Second - 1)
	assertReceives(t, server, nil)
	n.Advance(1)
	assertReceives(t, server, &transport.GoodbyeError{Reason: "bye"})
}

func TestBreakLooksLikeATimeout(t *testing.T) {
	n := NewNetwork(1, Conditions{RTT: time.Second})
	client, server := dialAndAccept(t, n)
	sendNumbers(t, client, 1)
	client.Break()
	require.NoError(t, client.Close("unheard"))
	n.Advance(time.Second)

	for _, end := range []transport.Conn{client, server} {
		assertReceives(t, end, errBroken)
		assert.ErrorIs(t, end.Send(nil), transport.ErrClosed)
		assert.NotErrorAs(t, end.Send(nil), new(*transport.GoodbyeError))
	}
}

func TestFilterSeesBothDirectionsAndMayRemoveItself(t *testing.T) {
	client, server := dialAndAccept(t, NewNetwork(1, Conditions{}))
	var seen []bool
	client.Filter(func(toServer bool, datagram []byte) bool {
		seen = append(seen, toServer)
		if datagram[3] == 3 {
			client.Filter(nil)
		}
		return datagram[3] == 2
	})
	sendNumbers(t, client, 1, 2)
	sendNumbers(t, server, 3, 4)

	assert.Equal(t, []bool{true, true, false}, seen)
	assertReceives(t, server, nil, 2)
	assertReceives(t, client, nil, 4)
}

func TestStalledReaderKeepsABoundedQueue(t *testing.T) {
	client, server := dialAndAccept(t, NewNetwork(1, Conditions{}))
	sendNumbers(t, client, make([]int, 2*maxQueued)...)
	assertReceives(t, server, nil, make([]int, maxQueued)...)
	sendNumbers(t, client, 1)
	assertReceives(t, server, nil, 1)
}

func TestClosingTheListenerEndsEveryConnection(t *testing.T) {
	n := NewNetwork(1, Conditions{})
	accepted, _ := dialAndAccept(t, n)
	none, err := n.Listener().Accept()
	require.NoError(t, err)
	assert.Equal(t, transport.Conn(nil), none)
	waiting := n.Dial()
	require.NoError(t, n.Listener().Close())

	assertReceives(t, accepted, &transport.GoodbyeError{})
	assertReceives(t, waiting, &transport.GoodbyeError{})
	assertReceives(t, n.Dial(), errBroken)
	_, err = n.Listener().Accept()
	assert.ErrorIs(t, err, transport.ErrClosed)
}

func TestNetworkForgetsEndedConnections(t *testing.T) {
	n := NewNetwork(1, Conditions{})
	for range 100 {
		client, _ := dialAndAccept(t, n)
		client.Break()
	}
	assert.Len(t, n.conns, 1)
}

func TestEndsMayBeOnDifferentGoroutines(t *testing.T) {
	n := NewNetwork(1, Conditions{})
	client, server := dialAndAccept(t, n)
	var others sync.WaitGroup
	others.Go(func() { n.SetConditions(Conditions{}); n.Advance(time.Second) })
	others.Go(func() { assert.NoError(t, client.Send(make([]byte, 4))) })
	sendNumbers(t, server, 1)
	others.Wait()
	assertReceives(t, server, nil, 0)
	assertReceives(t, client, nil, 1)
}

// busyTick returns a function that sends each of 64 clients a datagram, and lets them read.
func busyTick(t testing.TB) func() {
	n := NewNetwork(1, everyFault)
	var clients, servers [64]transport.Conn
	for i := range clients {
		clients[i], servers[i] = dialAndAccept(t, n)
	}
	datagram := make([]byte, 1000)
	return func() {
		n.Advance(time.Second / 30)
		for i, client := range clients {
			_ = servers[i].Send(datagram)
			for got, _ := client.Receive(); got != nil; {
				got, _ = client.Receive()
			}
		}
	}
}

func TestSteadyTrafficDoesNotAllocate(t *testing.T) {
	tick := busyTick(t)
	for range 1000 {
		tick()
	}
	assert.Zero(t, testing.AllocsPerRun(100, tick))
}

func BenchmarkNetwork64Clients(b *testing.B) {
	tick := busyTick(b)
	b.ReportAllocs()
	for b.Loop() {
		tick()
	}
}

func TestAsymmetryDividesTheRoundTrip(t *testing.T) {
	n := NewNetwork(1, Conditions{RTT: 4 * time.Second, Asymmetry: 0.5})
	client, server := dialAndAccept(t, n)
	sendNumbers(t, client, 1)
	sendNumbers(t, server, 2)
	n.Advance(time.Second)
	assertReceives(t, client, nil, 2)
	n.Advance(2*time.Second - 1)
	assertReceives(t, server, nil)
	n.Advance(1)
	assertReceives(t, server, nil, 1)
}

func TestAQueueHoldsAsMuchAsItIsDeep(t *testing.T) {
	const wireBytes = 4 + encryptionBytes + headerBytes
	n := NewNetwork(1, Conditions{Bandwidth: 1000 * wireBytes, Queue: 5 * time.Second})
	client, server := dialAndAccept(t, n)
	sendNumbers(t, client, make([]int, 6000)...)
	n.Advance(time.Minute)
	got, _ := receiveNumbers(server)
	assert.Len(t, got, 5001) // the first does not wait
}
