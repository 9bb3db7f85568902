//go:build !js

package node

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/demo/internal/games"
	"github.com/oyako-net/oyako/replication"
)

// BenchmarkBytes has six bots, Gopher and the TypeScript package play one match, and
// reports the payload of the last two. It takes half a minute; run it with -benchtime 1x.
func BenchmarkBytes(b *testing.B) {
	const seconds = 30
	needNode(b)
	v := newTestLobby(b)
	for seed := range uint64(6) {
		bot := v.join(b, "bot")
		go func() {
			play, frames := games.Arena.Bot(bot, seed), time.Tick(time.Second/60)
			for v.ctx.Err() == nil && bot.Update(<-frames) == nil {
				play()
			}
		}()
	}
	var first replication.Stats
	var began time.Time
	var down, up float64
	for b.Loop() {
		first, began = <-v.stats, time.Now()
		_, err := fmt.Sscan(v.node(b, "measure.js", v.url, fmt.Sprint(seconds)), &down, &up)
		require.NoError(b, err)
	}
	last, elapsed := <-v.stats, time.Since(began).Seconds()
	b.ReportMetric(down, "open-down-B/s")
	b.ReportMetric(up, "open-up-B/s")
	b.ReportMetric(float64(last.Received.Payload-first.Received.Payload)/elapsed, "compact-down-B/s")
	b.ReportMetric(float64(last.Sent.Payload-first.Sent.Payload)/elapsed, "compact-up-B/s")
}
