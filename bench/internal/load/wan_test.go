package load

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/bench/internal/crowd"
	"github.com/oyako-net/oyako/replication/transport"
)

func TestTheServerMeasuresTheWANsDelayAndLoss(t *testing.T) {
	scenario := small
	scenario.WAN = true
	m := newVirtualMatch(t, scenario)
	m.run(5 * crowd.Rate)
	var (
		trips []time.Duration
		loss  float64
	)
	for _, p := range m.players {
		trips = append(trips, p.Stats().RTT)
		loss += p.Stats().Loss / float64(scenario.Clients)
	}
	slices.Sort(trips)
	for i, want := range slices.Sorted(slices.Values(scenario.roundTrips())) {
		assert.InDelta(t, want.Seconds(), trips[i].Seconds(), 1.1/crowd.Rate)
	}
	assert.InDelta(t, 0.03, trips[0].Seconds(), 0.01)
	assert.InDelta(t, 0.2, trips[len(trips)-1].Seconds(), 0.04)
	assert.InDelta(t, 0.05, loss, 0.025)
	m.finish(t)
}

func TestAWANLosesDatagramsUpwardAndAllocatesNothing(t *testing.T) {
	near, far := transport.Pipe()
	conn := &wanConn{near, newWAN(1), longestRoundTrip}
	now, datagram, arrived := time.Unix(0, 0), make([]byte, 20), 0
	thousandTicks := func() {
		arrived = 0
		for range 1000 {
			now = now.Add(time.Second / crowd.Rate)
			conn.wan.release(now)
			_ = conn.Send(datagram)
			if got, _ := far.Receive(); got != nil {
				arrived++
			}
		}
	}
	require.Zero(t, testing.AllocsPerRun(1, thousandTicks))
	assert.InDelta(t, 950, arrived, 25)
}
