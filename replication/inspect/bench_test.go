package inspect

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
)

// BenchmarkServer times a snapshot's two ticks, on a server whose 8 clients each see 1,000 moving entities.
func BenchmarkServer(b *testing.B) {
	for _, inspected := range []bool{false, true} {
		b.Run(fmt.Sprint("inspected=", inspected), func(b *testing.B) {
			y, random := newYard(), rand.New(rand.NewPCG(1, 1))
			srv, err := replication.NewServer(y.Game, ecs.NewWorld(), nil)
			require.NoError(b, err)
			var bodies []*Body
			for range 1000 {
				bodies = append(bodies, y.body.Get(srv.Spawn(nil, y.body)))
			}
			clients := make([]*replication.Client, 8)
			for i := range clients {
				clients[i], err = replication.NewClient(y.Game, ecs.NewWorld(), srv.Connect(), nil)
				require.NoError(b, err)
			}
			if inspected {
				Server(srv, nil)
			}
			now := time.Unix(0, 0)
			for b.Loop() {
				b.StopTimer()
				now = now.Add(time.Second / 30)
				for _, body := range bodies {
					body.Pos.X, body.Pos.Y = random.Float32(), random.Float32()
				}
				for _, c := range clients {
					require.NoError(b, c.Update(now))
				}
				b.StartTimer()
				require.NoError(b, srv.Update(now))
			}
		})
	}
}
