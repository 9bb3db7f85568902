//go:build !js

package webtransport

import (
	"encoding/binary"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/internal/conntest"
)

// stream sends 30 s of datagrams at 60 Hz over a path that loses 10%. It returns
// the share that arrives, and the 99th percentile of their delay beyond the path's.
func stream(t *testing.T, size func(transport.Info) int) (arrived float64, p99 time.Duration) {
	const frames, pollsPerFrame = 30 * 60, 4
	p := listenOnPath(t, nil)
	client, server := p.Connect(t)
	p.lose(0.1)

	start := time.Now()
	var delays []time.Duration
	for poll := range frames * pollsPerFrame {
		if poll%pollsPerFrame == 0 {
			datagram := make([]byte, size(server.Info()))
			binary.BigEndian.PutUint64(datagram, uint64(time.Since(start)))
			require.NoError(t, server.Send(datagram))
		}
		time.Sleep(time.Second / 60 / pollsPerFrame)
		datagrams, err := conntest.ReceiveAll(client)
		require.NoError(t, err)
		for _, datagram := range datagrams {
			delays = append(delays, time.Since(start)-time.Duration(binary.BigEndian.Uint64(datagram))-latency)
		}
	}
	slices.Sort(delays)
	arrived, p99 = float64(len(delays))/frames, delays[len(delays)*99/100]
	t.Logf("%.0f%% arrived; added delay: median %v, p99 %v", 100*arrived, delays[len(delays)/2], p99)
	return arrived, p99
}

func TestSendingBeyondTheBudgetBuildsNoQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		arrived, p99 := stream(t, func(info transport.Info) int { return info.MaxPayload })
		assert.Greater(t, arrived, 0.3)
		assert.Less(t, p99, 400*time.Millisecond)
	})
}

func TestSendingWithinTheBudgetLosesLittleMoreThanThePath(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		arrived, p99 := stream(t, func(info transport.Info) int { return min(info.Budget/60, info.MaxPayload) })
		assert.Greater(t, arrived, 0.8)
		assert.Less(t, p99, 150*time.Millisecond)
	})
}
