package systems_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/replication/netsim"
)

const kbit = 1000 / 8 // bytes a second

// rate runs the match, and returns the bytes a second that the server sends the player meanwhile.
func (r *crowd) rate(d time.Duration) float64 {
	before := r.player.peer.Stats().Sent.Bytes
	r.Run(d)
	return float64(r.player.peer.Stats().Sent.Bytes-before) / d.Seconds()
}

func TestJitterAloneIsNotTakenForAQueue(t *testing.T) {
	seeds := uint64(16)
	if testing.Short() {
		seeds = 1
	}
	for _, c := range []netsim.Conditions{{RTT: 200 * ms, Jitter: 80 * ms}, {RTT: 300 * ms, Jitter: 150 * ms}} {
		t.Run(fmt.Sprint(c.RTT, "±", c.Jitter), func(t *testing.T) {
			t.Parallel()
			for seed := range seeds {
				r := newCrowd(t, 200, c, seed)
				r.Run(20*time.Second - r.Elapsed())
				var worst time.Duration
				for r.Elapsed() < 40*time.Second {
					r.Run(100 * ms)
					_, most := r.lateness()
					worst = max(worst, most)
				}
				assert.LessOrEqual(t, worst, c.RTT+2*c.Jitter+200*ms, "seed %d", seed)
			}
		})
	}
}

func TestAQueueOfAnyDepthIsDrainedAndStaysShort(t *testing.T) {
	if testing.Short() {
		t.Skip("it plays large crowds for some virtual minutes")
	}
	for _, c := range []netsim.Conditions{
		{RTT: 100 * ms, Bandwidth: 128 * kbit, Queue: 5 * time.Second},
		{RTT: 100 * ms, Bandwidth: 128 * kbit, Queue: 60 * ms},
		{RTT: 20 * ms, Bandwidth: 256 * kbit, Queue: time.Second},
		{RTT: 200 * ms, Jitter: 25 * ms, Loss: 0.05, Bandwidth: 128 * kbit, Queue: 5 * time.Second},
		{RTT: 600 * ms, Bandwidth: 512 * kbit, Queue: 5 * time.Second},
	} {
		t.Run(fmt.Sprint(c.RTT, c.Bandwidth/kbit, c.Queue), func(t *testing.T) {
			t.Parallel()
			r := newCrowd(t, 2000, c, 1)
			r.Run(10*time.Second - r.Elapsed())
			assert.Less(t, r.player.lateShare(10*time.Second), 0.05)

			var meanRate float64
			var meanRTT time.Duration
			for range 50 {
				meanRate += r.rate(100*ms) / 50
				meanRTT += r.player.peer.Stats().RTT / 50
			}
			assert.Less(t, meanRTT, c.RTT+2*c.Jitter+200*ms)
			assert.InDelta(t, 0.9, meanRate/float64(c.Bandwidth), 0.2, "of the link's rate")
		})
	}
}

func TestALinksRoomIsTakenUpAgainPromptly(t *testing.T) {
	if testing.Short() {
		t.Skip("it plays large crowds for some virtual minutes")
	}
	for _, c := range []netsim.Conditions{usual, {RTT: 20 * ms}, bad, {RTT: 100 * ms, Queue: 2 * time.Second}} {
		for _, walkers := range []int{300, 1000} {
			t.Run(fmt.Sprint(c.RTT, c.Queue, walkers), func(t *testing.T) {
				t.Parallel()
				r := newCrowd(t, walkers, c, 1)
				former := r.rate(2 * time.Second)
				require.Greater(t, former, 2.0*64*kbit)

				narrow := c
				narrow.Bandwidth = 64 * kbit
				r.player.Conn.SetConditions(narrow)
				r.Run(10 * time.Second)
				assert.Less(t, r.rate(2*time.Second), 1.1*64*kbit)

				r.player.Conn.SetConditions(c)
				r.Run(4500 * ms)
				assert.Greater(t, r.rate(500*ms), 0.8*former)
			})
		}
	}
}
