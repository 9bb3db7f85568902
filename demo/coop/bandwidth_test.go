package coop

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/oyako-net/oyako/replication"
)

func TestEachGuestCostsAtMost50KilobitsEachWay(t *testing.T) {
	for _, c := range []struct{ guests, slain int }{{1, 0}, {3, 0}, {3, 10 * killsPerWave}} {
		t.Run(fmt.Sprintf("%d guests after %d slain", c.guests, c.slain), func(t *testing.T) {
			p := newMatch(t, 1)
			siege.Get(p.Server.World()).Slain = c.slain
			p.addBot(p.Host(nil))
			for range c.guests {
				p.addBot(p.Join(nil))
			}

			// Both figures count what was sent, also what the network then lost.
			span, fewest, most := testDuration(30*time.Second), maxWaveSize, 0
			p.Run(time.Second / 60)
			p.watch(span, func() {
				living := 0
				for _, e := range enemiesIn(p.Server.World()) {
					if mind.Get(e).alive() {
						living++
					}
				}
				fewest, most = min(fewest, living), max(most, living)
			})
			kilobits := func(traffic replication.Traffic) float64 { return float64(traffic.Bytes) * 8 / 1000 / span.Seconds() }

			var down, up, upload float64
			for _, guest := range p.Players[1:] {
				peer, _ := p.Server.Peer(guest.ID())
				down, up = max(down, kilobits(peer.Stats().Sent)), max(up, kilobits(guest.Stats().Sent))
				upload += kilobits(peer.Stats().Sent)
			}
			t.Logf("%d to %d foes: the costliest guest takes %.1f kbit/s down and %.1f up; the host uploads %.1f", fewest, most, down, up, upload)
			assert.GreaterOrEqual(t, fewest, 30)
			assert.LessOrEqual(t, down, 50.0)
			assert.LessOrEqual(t, up, 50.0)
			p.Converge()
		})
	}
}
