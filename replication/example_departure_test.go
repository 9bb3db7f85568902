package replication_test

import (
	"fmt"
	"log"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

// A client shows an explosion for a ship that was destroyed, and none for one that only goes out of sight.
func ExampleDeparture() {
	type Ship struct {
		Name    string
		Cloaked bool
	}
	game := ecs.NewGame("fleet")
	ship := ecs.Component[Ship](game)
	match := netsim.NewMatch(fatal{log.Default()}, game, nil)
	srv := match.Server
	srv.SetView(func(_ *replication.Peer, e *donburi.Entry) bool {
		return !e.HasComponent(ship) || !ship.Get(e).Cloaked
	})
	scout, freighter := srv.Spawn(nil, ship), srv.Spawn(nil, ship)
	ship.Get(scout).Name = "scout"
	ship.Get(freighter).Name = "freighter"

	player := match.Join(nil)
	player.OnDespawn(func(d replication.Departure) {
		switch d.Reason {
		case replication.Despawned:
			fmt.Println("the", ship.Get(d.Entry).Name, "explodes")
		case replication.LeftView:
			fmt.Println("the", ship.Get(d.Entry).Name, "fades out")
		}
	})
	match.Run(time.Second)

	ship.Get(scout).Cloaked = true
	match.Run(time.Second)
	srv.Despawn(freighter)
	match.Run(time.Second)
	// Output:
	// the scout fades out
	// the freighter explodes
}
