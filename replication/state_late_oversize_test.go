package replication_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
)

// An oversize record goes by a reliable channel, so it may be older than all that the client's history still has.
func TestOnChangeHearsOfAnOversizeRecordThatAnOutageHasDelayed(t *testing.T) {
	type Terrain struct{ Heights [400]uint32 }
	game := ecs.NewGame("terrain")
	terrain := ecs.Component[Terrain](game, ecs.Latest)
	m := netsim.NewMatch(t, game, &netsim.Options{Conditions: netsim.Conditions{RTT: 50 * time.Millisecond}})
	e, p := m.Server.Spawn(nil, terrain), m.Join(nil)
	changes := 0
	p.OnChange(terrain, func(*donburi.Entry) { changes++ })
	m.Run(2 * time.Second)

	p.Conn.Outage(3 * time.Second)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range terrain.Get(e).Heights {
		terrain.Get(e).Heights[i] = random.Uint32()
	}
	m.Converge()
	require.Equal(t, 1, changes)
}
