package netsim

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/replication/transport"
)

var everyFault = Conditions{
	RTT: 100 * time.Millisecond, Jitter: 20 * time.Millisecond,
	Loss: 0.05, Burst: 3, Duplicate: 0.02, Reorder: 0.02, Bandwidth: 1 << 20,
}

// stream sends a numbered datagram every millisecond. It returns the numbers in
// order of arrival, and their delays in milliseconds, rounded up.
func stream(t *testing.T, n *Network, from, to transport.Conn, count int) (numbers, delays []int) {
	for now := range count + 1000 {
		if now < count {
			sendNumbers(t, from, now)
		}
		arrived, _ := receiveNumbers(to)
		for _, number := range arrived {
			numbers, delays = append(numbers, number), append(delays, now-number)
		}
		n.Advance(time.Millisecond)
	}
	return numbers, delays
}

func streamUnder(t *testing.T, c Conditions, count int) (numbers, delays []int) {
	n := NewNetwork(1, c)
	client, server := dialAndAccept(t, n)
	return stream(t, n, client, server, count)
}

func TestJitterSpreadsDelayAroundHalfTheRoundTrip(t *testing.T) {
	numbers, delays := streamUnder(t, Conditions{RTT: 100 * time.Millisecond, Jitter: 20 * time.Millisecond}, 5000)
	require.Len(t, numbers, 5000)
	assert.False(t, slices.IsSorted(numbers))
	slices.Sort(delays)
	assert.InDeltaSlice(t, []int{30, 40, 50, 70}, []int{delays[0], delays[1250], delays[2500], delays[4999]}, 1)
}

func TestDelayIsNeverNegative(t *testing.T) {
	f := NewNetwork(1, Conditions{Jitter: time.Second}).Dial().out
	for range 100 {
		require.GreaterOrEqual(t, f.delay(), time.Duration(0))
	}
}

func TestLossKeepsItsShareWhateverTheBurst(t *testing.T) {
	const count = 50_000
	for _, c := range []struct{ loss, burst, run float64 }{
		{0.05, 0, 1 / 0.95}, {0.3, 1, 1 / 0.7}, {0.1, 5, 5}, {0.3, 2, 2}, {0.9, 2, 9},
	} {
		t.Run(fmt.Sprint(c.loss, " in bursts of ", c.burst), func(t *testing.T) {
			numbers, _ := streamUnder(t, Conditions{Loss: c.loss, Burst: c.burst}, count)
			lost, runs := float64(count-len(numbers)), 0.0
			for i := range numbers[1:] {
				if numbers[i+1] != numbers[i]+1 {
					runs++
				}
			}
			assert.InDelta(t, c.loss, lost/count, 0.01)
			assert.InEpsilon(t, c.run, lost/runs, 0.1)
		})
	}
}

func TestABurstEndsWithTheLoss(t *testing.T) {
	client, server := dialAndAccept(t, NewNetwork(1, Conditions{Loss: 1, Burst: 1000}))
	sendNumbers(t, client, 1, 2)
	client.SetConditions(Conditions{Burst: 1000})
	sendNumbers(t, client, 3)
	assertReceives(t, server, nil, 3)
}

func TestDuplicatesArriveTwice(t *testing.T) {
	numbers, _ := streamUnder(t, Conditions{Duplicate: 0.2}, 5000)
	assert.InDelta(t, 6000, len(numbers), 100)
	assert.Len(t, slices.Compact(numbers), 5000)
}

func TestReorderHoldsSomeBack(t *testing.T) {
	_, delays := streamUnder(t, Conditions{Reorder: 0.2}, 5000)
	require.Len(t, delays, 5000)
	held := slices.DeleteFunc(delays, func(d int) bool { return d == 0 })
	assert.InDelta(t, 1000, len(held), 100)
	assert.InDeltaSlice(t, []int{20, 60}, []int{slices.Min(held), slices.Max(held)}, 1)
}

func TestBandwidthQueuesAndThenDrops(t *testing.T) {
	// A datagram costs 4+52 bytes, so 100 pass in a second, of the 1,000 sent.
	numbers, delays := streamUnder(t, Conditions{Bandwidth: 5600}, 5000)
	assert.InDelta(t, 500+25, len(numbers), 1)
	assert.True(t, slices.IsSorted(numbers))
	assert.Equal(t, 10, delays[0])
	assert.Equal(t, 250+10, slices.Max(delays))
}

func TestTheSeedAloneDecidesAConnectionsLuck(t *testing.T) {
	run := func(seed uint64, noise int) (up, down []int) {
		n := NewNetwork(seed, everyFault)
		other := n.Dial()
		_, _ = n.Listener().Accept()
		client, server := dialAndAccept(t, n)
		sendNumbers(t, other, make([]int, noise)...)
		up, _ = stream(t, n, client, server, 200)
		sendNumbers(t, client, make([]int, noise)...)
		down, _ = stream(t, n, server, client, 200)
		return up, down
	}
	up, down := run(1, 0)
	noisyUp, noisyDown := run(1, 50)
	otherUp, _ := run(2, 0)

	assert.Equal(t, up, noisyUp)
	assert.Equal(t, down, noisyDown)
	assert.NotEqual(t, up, down)
	assert.NotEqual(t, up, otherUp)
}

func TestCheckNamesTheField(t *testing.T) {
	for _, c := range []Conditions{everyFault, HomeWiFi(), Train(), Satellite()} {
		assert.NoError(t, c.Check())
	}
	for want, c := range map[string]Conditions{
		"RTT is -1s":       {RTT: -time.Second},
		"Jitter is 2h":     {Jitter: 2 * time.Hour},
		"Loss is 5; give":  {Loss: 5},
		"Burst is 0.5":     {Burst: 0.5},
		"Duplicate is NaN": {Duplicate: math.NaN()},
		"Reorder is -0.1":  {Reorder: -0.1},
		"Bandwidth is -1":  {Bandwidth: -1},
		"Asymmetry is 2":   {Asymmetry: 2},
		"Queue is -1s":     {Queue: -time.Second},
	} {
		assert.ErrorContains(t, c.Check(), want)
		assert.PanicsWithError(t, c.Check().Error(), func() { NewNetwork(1, c) })
	}
}
