package replication_test

import (
	"fmt"
	"log"
	"time"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/systems"
)

// A player sees the enemy that only an ally's scout is near.
func ExamplePeer_WatchPlayers() {
	type Unit struct{ At components.Vec2 }
	game := ecs.NewGame("fog")
	unit := ecs.Component[Unit](game, systems.Nearby("At", 20, 2))

	match := netsim.NewMatch(fatal{log.Default()}, game, nil)
	srv := match.Server
	var team []ecs.PeerID
	srv.OnJoin(func(joined *replication.Peer) {
		team = append(team, joined.ID())
		for _, id := range team {
			if ally, ok := srv.Peer(id); ok {
				ally.WatchPlayers(team...)
			}
		}
	})
	ann, bob := match.Join(nil), match.Join(nil)
	match.Run(time.Second)

	scout, enemy := srv.Spawn(bob.Peer(), unit), srv.Spawn(nil, unit)
	unit.Get(enemy).At.X = 100
	for _, x := range []float32{0, 90} {
		unit.Get(scout).At.X = x
		match.Converge()
		_, seen := ann.Replica(enemy)
		fmt.Println(seen)
	}
	// Output:
	// false
	// true
}
