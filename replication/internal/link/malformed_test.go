package link

import (
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// forgedFragment is a fragment as a peer may write it, true or not. Its number counts from the channel's first.
type forgedFragment struct {
	channel                 plan.Delivery
	seq, index, after, size int
}

// forge returns the endpoint's next datagram, holding the given fragments.
func forge(s *endpoint, fragments ...forgedFragment) []byte {
	var w bitio.Writer
	w.Write(Version, 8)
	w.Write(uint64(s.received.newest+1), seqBits)
	w.Write(0, 2)
	for _, c := range fragments {
		id := fragmentID{int(c.channel), nearWrap + int64(c.seq)}
		writeFragment(&w, id, fragmentID{channel: -1}, &fragment{data: make([]byte, c.size), index: c.index, after: c.after})
	}
	w.Bool(false)
	return w.Bytes()
}

var smallChannels = []Channel{{plan.Ordered, 500, false}, {plan.Unordered, 500, false}, {plan.Unreliable, 500, false}, {plan.Sequenced, 500, false}}

func TestFalseFragmentsAreMalformed(t *testing.T) {
	const full = fragmentBytes
	for name, fragments := range map[string][]forgedFragment{
		"unknown channel":        {{4, 0, 0, 0, 1}},
		"oversized fragment":     {{plan.Ordered, 0, 0, 0, full + 1}},
		"short inner fragment":   {{plan.Ordered, 0, 0, 1, 1}},
		"too many fragments":     {{plan.Unordered, 0, 0, 3, full}},
		"too long a message":     {{plan.Unordered, 2, 2, 0, 53}},
		"too far ahead":          {{plan.Ordered, fragmentWindow, 0, 0, 1}},
		"repeated number":        {{plan.Unreliable, 0, 0, 2, full}, {plan.Unreliable, 0, 0, 2, full}},
		"number in two messages": {{plan.Sequenced, 1, 0, 1, full}, {plan.Sequenced, 1, 1, 1, full}},
		"changed count":          {{plan.Unordered, 0, 0, 2, full}, {plan.Unordered, 1, 1, 0, 1}},
		"endless message":        {{plan.Ordered, 0, 0, 1, full}, {plan.Ordered, 1, 0, 1, full}, {plan.Ordered, 2, 0, 1, full}},
		"understated index":      {{plan.Ordered, 0, 0, 1, full}, {plan.Ordered, 1, 0, 1, full}, {plan.Ordered, 2, 0, 0, 53}},
	} {
		b := newNetwork(t, clean, smallChannels...).b
		assert.ErrorIs(t, b.receive(forge(b, fragments...), 0), ErrMalformed, name)
		assert.Empty(t, slices.Concat(b.got...), name)
	}
}

func TestDamagedDatagramsAreMalformed(t *testing.T) {
	b := newNetwork(t, clean).b
	good := forge(b, forgedFragment{plan.Ordered, 0, 0, 0, 10})
	for size := range good {
		require.ErrorIs(t, b.receive(good[:size], 0), ErrMalformed)
	}
	require.ErrorIs(t, b.receive(append(slices.Clone(good), 0), 0), ErrMalformed)
	require.ErrorIs(t, b.receive(append([]byte{Version + 1}, good[1:]...), 0), ErrMalformed)
	require.NoError(t, b.receive(good, 0), "none of them used up the number")
	assert.Len(t, b.got[plan.Ordered], 1)
}

func TestAckOfAnUnsentDatagramIsMalformed(t *testing.T) {
	n := newNetwork(t, clean)
	n.a.received.add(nearWrap, 0)
	n.a.flush(0)
	assert.ErrorIs(t, n.b.receive(n.a.out.packets[0].data, 0), ErrMalformed)
}

func TestFragmentForALinkWithoutChannelsIsMalformed(t *testing.T) {
	b := newNetwork(t, clean, []Channel{}...).b
	assert.ErrorIs(t, b.receive(forge(b, forgedFragment{}), 0), ErrMalformed)
}

// assertAccounted checks that a link has counted all that it holds, and holds no more than it may.
func assertAccounted(t *testing.T, l *Link) {
	t.Helper()
	total := 0
	for _, in := range l.channels.in {
		cost := 0
		for _, piece := range in.fragments {
			cost += len(piece) + fragmentCost
		}
		assert.Equal(t, cost, in.cost)
		assert.LessOrEqual(t, len(in.partials), len(in.fragments))
		assert.LessOrEqual(t, len(in.early), fragmentWindow)
		total += cost
	}
	assert.Equal(t, total, l.channels.bufferedReliable+l.channels.bufferedUnreliable)
	assert.LessOrEqual(t, max(l.channels.bufferedReliable, l.channels.bufferedUnreliable), MaxQueued)
}

func TestUnfinishedUnreliableMessagesAreGivenUp(t *testing.T) {
	for _, internal := range []bool{false, true} {
		b := newNetwork(t, clean, Channel{plan.Unreliable, 500, internal}).b
		for i := range 3 * MaxQueued / fragmentBytes / 2 {
			require.NoError(t, b.receive(forge(b, forgedFragment{0, 2 * i, 0, 1, fragmentBytes}), 0))
		}
		assertAccounted(t, b.Link)
	}
}

func TestUnfinishedReliableMessagesEndTheSession(t *testing.T) {
	for _, internal := range []bool{false, true} {
		b := newNetwork(t, clean, Channel{plan.Unordered, 500, internal}).b
		var err error
		for i := 0; i < MaxQueued/fragmentBytes && err == nil; i++ {
			err = b.receive(forge(b, forgedFragment{0, i, 0, 1, fragmentBytes}), 0)
		}
		assert.ErrorIs(t, err, ErrMalformed)
	}
}

func TestRandomFragmentsAreAccountedFor(t *testing.T) {
	n, delivered := newNetwork(t, clean), 0
	for range 2000 {
		b, pick := newNetwork(t, clean, smallChannels...).b, n.random.IntN
		for b.receive(forge(b, forgedFragment{plan.Delivery(pick(4)), pick(12), pick(2), pick(2), fragmentBytes}), 0) == nil && len(b.accepted) < 50 {
			assertAccounted(t, b.Link)
		}
		for _, message := range slices.Concat(b.got...) {
			require.LessOrEqual(t, len(message), 500)
			delivered++
		}
	}
	assert.Positive(t, delivered)
}

// FuzzRead gives three datagrams to a link that has some of its own under way.
func FuzzRead(f *testing.F) {
	n := newNetwork(f, conditions{}, smallChannels...)
	n.run(3 * tick)
	for channel := range plan.Sequenced + 1 {
		n.send(channel, make([]byte, 500))
	}
	n.a.flush(n.now + tick)
	f.Add(n.a.out.packets[0].data, n.a.out.packets[1].data, forge(n.b, forgedFragment{plan.Unordered, 5, 1, 0, 3}))
	f.Fuzz(func(t *testing.T, first, second, third []byte) {
		n := newNetwork(t, conditions{}, smallChannels...)
		_, err := n.b.Send(0, make([]byte, 500))
		require.NoError(t, err)
		for _, data := range [][]byte{first, second, third} {
			for range 3 {
				n.now += tick
				n.b.flush(n.now)
			}
			if err := n.b.receive(data, n.now); err != nil && !errors.Is(err, ErrStale) {
				require.ErrorIs(t, err, ErrMalformed)
			}
		}
		for _, message := range slices.Concat(n.b.got...) {
			assert.LessOrEqual(t, len(message), 500)
		}
		assert.LessOrEqual(t, len(n.b.channels.incoming.bytes), max(len(first), len(second), len(third)))
	})
}
