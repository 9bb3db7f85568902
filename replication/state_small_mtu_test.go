package replication_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/shorttest"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/replication/transport"
)

// A record that is just short of oversize fits the smallest datagram alone, but not behind a long list of a segment's members.
func TestALargeRecordAmongManyChangesFitsTheSmallestDatagram(t *testing.T) {
	type Note struct{ Data []byte }
	for _, size := range shorttest.Cases([]int{350, 355, 360, 365, 370, 375, 380, 385, 390, 395, 400}) {
		t.Run(fmt.Sprint(size, " bytes"), func(t *testing.T) {
			game := ecs.NewGame("notes")
			note, public := ecs.Component[Note](game), donburi.NewTag("public")
			m := netsim.NewMatch(t, game, &netsim.Options{Conditions: netsim.Conditions{RTT: 50 * time.Millisecond}})
			m.Network.SetMTU(transport.MinMTU)
			m.Server.SetView(func(_ *replication.Peer, e *donburi.Entry) bool { return e.HasComponent(public) })
			var seen []*donburi.Entry // a third of the world, so they fill a roster
			for range 1000 {
				seen = append(seen, m.Server.Spawn(nil, note, public))
				m.Server.Spawn(nil, note)
				m.Server.Spawn(nil, note)
			}
			p := m.Join(nil)
			m.Run(3 * time.Second)

			random := rand.New(rand.NewPCG(1, 2))
			for _, e := range seen {
				if random.IntN(3) == 0 {
					note.Get(e).Data = []byte{1}
				}
			}
			note.Get(seen[0]).Data = randomBytes(1, size)
			m.Run(2 * time.Second)

			outdated := 0
			for _, e := range seen {
				shown, ok := p.Replica(e)
				require.True(t, ok)
				if len(note.Get(shown).Data) != len(note.Get(e).Data) {
					outdated++
				}
			}
			require.Zero(t, outdated, "after %d datagrams", p.Stats().Received.Datagrams)
		})
	}
}
