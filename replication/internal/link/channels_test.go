package link

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/replication/transport"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// numbered returns message i. Now and then one takes several fragments.
func numbered(i int) []byte {
	words := 1 + i%5
	if i%97 == 0 {
		words = 1 + i%400
	}
	return bytes.Repeat(binary.BigEndian.AppendUint32(nil, uint32(i)), words)
}

// numbers undoes numbered, and fails if a message was altered.
func numbers(t *testing.T, messages [][]byte) (list []int) {
	for _, m := range messages {
		i := int(binary.BigEndian.Uint32(m))
		if !bytes.Equal(numbered(i), m) {
			require.Equal(t, numbered(i), m)
		}
		list = append(list, i)
	}
	return list
}

func assertEachOnce(t *testing.T, got []int, count int) {
	t.Helper()
	assert.Equal(t, count, len(got))
	assert.Equal(t, count, len(slices.Compact(slices.Sorted(slices.Values(got)))))
}

func TestEveryDeliveryKeepsItsPromise(t *testing.T) {
	const count = 100_000
	n := newNetwork(t, awful)
	for i := range count {
		for channel := range allDeliveries {
			n.send(plan.Delivery(channel), numbered(i))
		}
		if i%50 == 0 {
			n.run(tick)
		}
	}
	n.runUntilDelivered(time.Minute)

	ordered, unordered := numbers(t, n.b.got[plan.Ordered]), numbers(t, n.b.got[plan.Unordered])
	assertEachOnce(t, ordered, count)
	assert.True(t, slices.IsSorted(ordered))
	assertEachOnce(t, unordered, count)
	assert.False(t, slices.IsSorted(unordered))

	unreliable, sequenced := numbers(t, n.b.got[plan.Unreliable]), numbers(t, n.b.got[plan.Sequenced])
	assertEachOnce(t, unreliable, len(unreliable))
	assert.InEpsilon(t, 0.7*count, len(unreliable), 0.05)
	assertEachOnce(t, sequenced, len(sequenced))
	assert.True(t, slices.IsSorted(sequenced))
	assert.Greater(t, len(sequenced), count/10)

	assert.Zero(t, n.a.channels.queued)
	assert.Zero(t, n.b.channels.bufferedReliable)
}

func TestMessagesOfEverySize(t *testing.T) {
	for channel := range plan.Sequenced + 1 {
		f := clean
		if channel.Reliable() {
			f = awful
		}
		n := newNetwork(t, f)
		n.a.out.info.MaxPayload = transport.MinPayload
		for i, size := range []int{0, 1, fragmentBytes - 1, fragmentBytes, fragmentBytes + 1, 2 * fragmentBytes, 1 << 20} {
			message := n.randomBytes(size)
			n.send(channel, message)
			n.run(500 * ms)
			n.runUntilDelivered(time.Minute)
			require.Equal(t, i+1, len(n.b.got[channel]), "delivery %d, %d bytes", channel, size)
			assert.True(t, bytes.Equal(message, n.b.got[channel][i]))
		}
	}
}

func TestLongUnreliableMessagesMayOverlap(t *testing.T) {
	n := newNetwork(t, clean)
	n.send(plan.Unreliable, make([]byte, 1<<20))
	n.send(plan.Sequenced, make([]byte, 1<<20))
	n.run(time.Second)
	assert.Equal(t, 1, len(n.b.got[plan.Unreliable]))
	assert.Equal(t, 1, len(n.b.got[plan.Sequenced]))
}

func TestLongMessageDelaysNoOtherChannel(t *testing.T) {
	n := newNetwork(t, clean)
	n.a.budget = 250_000
	n.send(plan.Ordered, make([]byte, 1<<20))
	for i := range 20 {
		n.send(plan.Unordered, make([]byte, 200))
		n.run(clean.delay + tick)
		require.Len(t, n.b.got[plan.Unordered], i+1)
	}
	assert.Empty(t, n.b.got[plan.Ordered])
}

func TestLostMessageDelaysOnlyItsOrderedChannel(t *testing.T) {
	n := newNetwork(t, clean)
	n.run(time.Second)
	n.a.out.loss = 1
	n.send(plan.Ordered, numbered(1))
	n.send(plan.Unordered, numbered(1))
	n.run(tick)
	n.a.out.loss = 0
	n.send(plan.Ordered, numbered(2))
	n.send(plan.Unordered, numbered(2))

	n.run(clean.delay + tick)
	assert.Empty(t, n.b.got[plan.Ordered])
	assert.Equal(t, []int{2}, numbers(t, n.b.got[plan.Unordered]))
	n.run(2*clean.delay + 3*tick) // the resend follows the measured round trip
	assert.Equal(t, []int{1, 2}, numbers(t, n.b.got[plan.Ordered]))
	assert.Equal(t, []int{2, 1}, numbers(t, n.b.got[plan.Unordered]))
}

func TestSmallMessagesShareTheFewestDatagrams(t *testing.T) {
	n := newNetwork(t, conditions{})
	n.a.out.info.MaxPayload = 552
	n.run(time.Second)
	before := n.a.DatagramsSent
	for i := range 100 {
		n.send(plan.Delivery(i%4), make([]byte, 19))
	}
	n.run(tick)
	assert.EqualValues(t, 100*19/552+1, n.a.DatagramsSent-before)
	assert.Len(t, slices.Concat(n.b.got...), 100)
}

func TestFullQueueIsAnErrorUntilItDrains(t *testing.T) {
	n := newNetwork(t, awful)
	message := make([]byte, 100_000)
	fit := MaxQueued / costOf(len(message))
	for i := range fit {
		n.send(plan.Delivery(i%2), message)
	}
	_, err := n.a.Send(int(plan.Unreliable), message)
	require.ErrorIs(t, err, ErrQueueFull)
	assert.Equal(t, fit, n.a.Undelivered())

	n.runUntilDelivered(time.Minute)
	assert.Equal(t, fit, len(slices.Concat(n.b.got...)))
	_, err = n.a.Send(int(plan.Ordered), message)
	assert.NoError(t, err)
}

func TestInternalChannelIsNeverFull(t *testing.T) {
	n := newNetwork(t, clean, Channel{MaxIn: 2 * MaxQueued, Internal: true})
	mark := n.send(0, make([]byte, 2*MaxQueued))
	assert.Zero(t, n.a.Undelivered())
	n.run(3 * time.Second)
	assert.True(t, n.a.Delivered(0, mark))
}

func TestMarksFollowAMessage(t *testing.T) {
	n := newNetwork(t, clean)
	assert.False(t, n.a.Busy())
	mark := n.send(plan.Ordered, make([]byte, 1000))
	assert.True(t, n.a.Busy())
	assert.False(t, n.a.Sent(0, mark))
	n.run(tick)
	assert.True(t, n.a.Sent(0, mark))
	assert.False(t, n.a.Delivered(0, mark))
	assert.GreaterOrEqual(t, n.a.Backlog(0), 1000)
	n.run(2 * clean.delay)
	assert.True(t, n.a.Delivered(0, mark))
	assert.Zero(t, n.a.Backlog(0))
}

func TestChannelWaitsUntilItMayBeUsed(t *testing.T) {
	n := newNetwork(t, clean)
	n.a.SendChannels, n.b.ReceiveChannels = 1, 1
	n.send(plan.Unordered, numbered(1))
	n.run(time.Second)
	assert.Empty(t, n.b.got[plan.Unordered])
	n.a.SendChannels, n.b.ReceiveChannels = 2, 2
	n.runUntilDelivered(time.Second)
	assert.Len(t, n.b.got[plan.Unordered], 1)
}

func TestUnreliableMessagesExpireInTheQueue(t *testing.T) {
	n := newNetwork(t, clean)
	n.a.budget = 10_000
	for range 100 {
		n.send(plan.Unreliable, make([]byte, 1000))
	}
	n.run(2 * unreliableExpiry)
	assert.Zero(t, n.a.Backlog(int(plan.Unreliable)))
	assert.InDelta(t, 5, len(n.b.got[plan.Unreliable]), 2)
	assert.Zero(t, n.b.channels.bufferedUnreliable, "no message was cut short")
}

func TestSequencedResumesAfterManyLosses(t *testing.T) {
	n := newNetwork(t, clean)
	n.send(plan.Sequenced, numbered(1))
	n.run(tick)
	n.a.out.loss = 1
	for range 40_000 {
		n.send(plan.Sequenced, nil)
	}
	n.run(time.Second)
	n.set(clean)
	n.send(plan.Sequenced, numbered(2))
	n.run(time.Second)
	assert.Equal(t, []int{1, 2}, numbers(t, n.b.got[plan.Sequenced]))
}

func TestLateDatagramIsNotTakenForNewMessages(t *testing.T) {
	n := newNetwork(t, conditions{})
	n.send(plan.Ordered, []byte("late"))
	n.a.flush(0)
	late := n.a.out.packets[0].data
	n.a.out.packets = nil
	for range 1<<16 - 1 {
		n.send(plan.Ordered, nil)
	}
	n.runUntilDelivered(5 * time.Second)
	require.NoError(t, n.b.receive(late, n.now))
	assert.Equal(t, 1<<16, len(n.b.got[plan.Ordered]))
}
