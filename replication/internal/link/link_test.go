package link

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

func TestAcksNameEachAcceptedDatagramOnce(t *testing.T) {
	n := newNetwork(t, awful)
	acked := map[int64]int{}
	n.a.OnAck = func(seq int64) { acked[seq]++ }
	n.run(30 * time.Second)

	for seq, times := range acked {
		require.True(t, n.b.accepted[seq], "datagram %d never arrived", seq)
		require.Equal(t, 1, times)
	}
	assert.InEpsilon(t, len(n.b.accepted), len(acked), 0.01)
	assert.Greater(t, slices.Max(slices.Collect(maps.Keys(acked))), int64(1<<fragmentSeqBits))
}

func TestAcksOfAnyPatternFitTheHeader(t *testing.T) {
	for _, period := range []int64{2, 3, 5, 64, 500} {
		l := New(nil, 0)
		for seq := range int64(2 * receiveWindow) {
			if seq%period != 0 {
				l.received.add(seq, 0)
			}
		}
		l.now = time.Hour
		w := l.writeHeader(0)
		assert.LessOrEqual(t, w.Len(), 8*MaxHeader)

		var r bitio.Reader
		var got ackRanges
		r.Reset(w.Bytes())
		r.Skip(8 + seqBits + 1)
		got.read(&r, 2*receiveWindow)
		require.False(t, r.Failed(), "one in %d lost", period)
		seq := got.newest
		for i, run := range got.lengths[:got.count] {
			for range run {
				require.Equal(t, seq%period != 0, i%2 == 0)
				seq--
			}
		}
	}
}

func TestDuplicateAndVeryOldDatagramsAreStale(t *testing.T) {
	n := newNetwork(t, clean)
	n.a.flush(0)
	n.a.flush(tick)
	first, second := n.a.out.packets[0].data, n.a.out.packets[1].data
	n.a.out.packets = nil

	require.NoError(t, n.b.receive(second, 0))
	require.ErrorIs(t, n.b.receive(second, 0), ErrStale)
	n.run(2 * receiveWindow * tick)
	assert.ErrorIs(t, n.b.receive(first, n.now), ErrStale)
}

func TestDatagramFromBeforeTheFirstIsStale(t *testing.T) {
	n := newNetwork(t, clean)
	n.a.Link = New(allDeliveries, nearWrap-5)
	n.a.flush(0)
	require.ErrorIs(t, n.b.receive(n.a.out.packets[0].data, 0), ErrStale)
	assert.NotPanics(t, func() { n.b.flush(0) })
}

func TestPathEstimates(t *testing.T) {
	for _, c := range []struct {
		name        string
		conditions  conditions
		rtt, jitter time.Duration
	}{
		{"clean", clean, 100 * ms, 0},
		{"lossy", conditions{delay: 200 * ms, loss: 0.3}, 400 * ms, 0},
		{"jittery", conditions{delay: 30 * ms, jitter: 40 * ms}, 100 * ms, 12 * ms},
	} {
		t.Run(c.name, func(t *testing.T) {
			n := newNetwork(t, c.conditions)
			n.b.interval = 5 * tick // its ack delay is no part of the round trip
			n.run(20 * time.Second)
			assert.InDelta(t, c.rtt, n.a.RTT, float64(c.jitter+ms))
			assert.InDelta(t, c.jitter, n.a.Jitter, float64(c.jitter/2+ms))
			assert.InDelta(t, c.conditions.loss, n.a.Loss, 0.06)
		})
	}
}

func TestNothingIsResentOnACleanNetwork(t *testing.T) {
	for _, rates := range [][2]time.Duration{{1, 1}, {1, 5}, {2, 5}, {5, 2}, {1, 10}} {
		n := newNetwork(t, clean)
		n.a.interval, n.b.interval = rates[0]*tick, rates[1]*tick
		n.run(time.Second)
		for range 500 {
			n.send(plan.Ordered, []byte("hello"))
			n.run(tick)
		}
		assert.Zero(t, n.a.Resent, "flushing every %d and %d ticks", rates[0], rates[1])
	}
}

func TestCountsAgree(t *testing.T) {
	n := newNetwork(t, conditions{})
	n.send(plan.Ordered, n.randomBytes(5000))
	n.run(time.Second)
	assert.Equal(t, n.a.DatagramsSent, n.b.DatagramsReceived)
	assert.Equal(t, n.a.PayloadSent, n.b.PayloadReceived)
	assert.Equal(t, n.a.BytesSent, n.b.BytesReceived)
	assert.Equal(t, n.a.PayloadSent+overhead*n.a.DatagramsSent, n.a.BytesSent)
}

func TestBudgetPacesTheFlow(t *testing.T) {
	for _, c := range []struct{ own, transport, want int }{
		{200_000, 0, 200_000}, {10_000, 0, 10_000}, {largeBudget, 50_000, 50_000}, {50_000, largeBudget, 50_000},
	} {
		n := newNetwork(t, clean)
		n.a.budget, n.a.out.info.Budget, n.a.stateDatagrams = c.own, c.transport, 100
		n.send(plan.Ordered, make([]byte, 1<<20))
		n.run(5 * time.Second)
		assert.InEpsilon(t, 5*c.want, n.a.BytesSent, 0.03)
	}
}

// Its bits are more than an int holds.
func TestTheLargestBudgetLeavesRoomForState(t *testing.T) {
	n := newNetwork(t, clean)
	n.a.BeginFlush(n.a.out, n.now, time.Second, math.MaxInt)
	assert.Greater(t, n.a.BudgetBits(), 1<<29)
}

func TestStateAndMessagesShareTheBudget(t *testing.T) {
	for _, budget := range []int{20_000, 100_000, 120_000, 200_000, 1_000_000} {
		t.Run(fmt.Sprint(budget), func(t *testing.T) {
			n := newNetwork(t, clean)
			n.a.budget, n.a.stateDatagrams = budget, 100
			for range budget / 200 {
				n.send(plan.Ordered, make([]byte, 600))
			}
			n.run(3 * time.Second)
			assert.Greater(t, n.b.statesReceived*1200, budget, "a third of the bytes are state")
			assert.Greater(t, len(n.b.got[plan.Ordered])*600, budget*3/4, "a quarter are messages")
		})
	}
}

func TestSilenceIsAnsweredWithOneDatagramAFlush(t *testing.T) {
	n := newNetwork(t, conditions{loss: 1})
	n.a.stateDatagrams = 10
	n.run(2 * time.Second)
	before := n.a.DatagramsSent
	n.run(100 * tick)
	assert.EqualValues(t, 100, n.a.DatagramsSent-before)
}

func TestOutage(t *testing.T) {
	// The longer ones outlast half, and all, of the datagrams' numbers.
	for _, flushes := range []time.Duration{300, 3000, maxUnacked, 40_000, 1 << seqBits, 1<<seqBits + 20} {
		for _, cut := range []string{"both", "out", "back"} {
			t.Run(fmt.Sprint(int(flushes), " ", cut), func(t *testing.T) {
				n := newNetwork(t, clean)
				n.run(time.Second)
				if cut != "back" {
					n.a.out.loss = 1
				}
				if cut != "out" {
					n.b.out.loss = 1
				}
				n.send(plan.Ordered, []byte("before"))
				n.run(flushes * tick)
				assert.Less(t, n.a.sent.log.count, 1000)
				n.send(plan.Ordered, []byte("during"))

				n.set(clean)
				n.runUntilDelivered(time.Second)
				assert.Equal(t, [][]byte{[]byte("before"), []byte("during")}, n.b.got[plan.Ordered])
				assert.InDelta(t, 100*ms, n.a.RTT, float64(tick))
			})
		}
	}
}

// lastDatagram is a connection that allocates nothing.
type lastDatagram struct {
	*simulatedConn
	data []byte
}

func (c *lastDatagram) Send(data []byte) error {
	c.data = append(c.data[:0], data...)
	return nil
}

func TestSteadyFlushAllocatesNothing(t *testing.T) {
	n := newNetwork(t, clean)
	conn, failures := &lastDatagram{simulatedConn: n.a.out}, 0
	pass := func(from, to *Link) {
		from.BeginFlush(conn, n.now, tick, largeBudget)
		from.OpenDatagram().Bool(false)
		from.SendDatagram()
		from.EndFlush()
		r, err := to.Read(conn.data, overhead, n.now)
		r.Bool()
		if _, err2 := to.ReadMessages(); err != nil || err2 != nil || to.Accept(n.now, nil) != nil {
			failures++
		}
	}
	assert.Zero(t, testing.AllocsPerRun(4, func() {
		for range 1000 {
			n.now += tick
			pass(n.a.Link, n.b.Link)
			pass(n.b.Link, n.a.Link)
		}
	}))
	assert.Zero(t, failures)
}

func TestSentLog(t *testing.T) {
	var l SentLog[int]
	for i := range 100 {
		l.Add(int64(i/2*3), i)
	}
	l.ForgetBefore(30)
	var got []int
	for _, seq := range []int64{27, 30, 31, 147, 150} {
		l.Each(seq, func(i int) { got = append(got, i) })
	}
	assert.Equal(t, []int{20, 21, 98, 99}, got)
}
