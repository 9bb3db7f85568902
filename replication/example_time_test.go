package replication_test

import (
	"fmt"
	"log"
	"time"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

// fatal stands in for a test's *testing.T.
type fatal struct{ *log.Logger }

func (fatal) Helper() {}

func ExampleServer_Pause() {
	match := netsim.NewMatch(fatal{log.Default()}, ecs.NewGame("chess"), nil)
	srv, player := match.Server, match.Join(nil)
	match.Run(time.Second)

	srv.Pause()
	pausedAt := srv.Tick()
	match.Run(time.Second)
	fmt.Println("speed:", player.Speed(), "ticking:", srv.Tick() > pausedAt)

	srv.Unpause()
	match.Run(time.Second)
	fmt.Println("speed:", player.Speed(), "ticking:", srv.Tick() > pausedAt)
	// Output:
	// speed: 0 ticking: false
	// speed: 1 ticking: true
}

// Slow motion, for the server and all its clients.
func ExampleServer_SetSpeed() {
	match := netsim.NewMatch(fatal{log.Default()}, ecs.NewGame("duel"), nil)
	srv, player := match.Server, match.Join(nil)
	if err := srv.SetSpeed(0.25); err != nil {
		log.Fatal(err)
	}
	match.Run(time.Second) // the change waits until the clients can have heard

	before := srv.Tick()
	match.Run(time.Second)
	fmt.Println(srv.Tick()-before, "ticks a second, at speed", player.Speed())
	// Output: 15 ticks a second, at speed 0.25
}

// The delay follows the round trip, within the bounds that the player has chosen.
func ExampleClient_SetInputDelay() {
	type Stick struct{ X int8 }
	game := ecs.NewGame("brawl", ecs.TickRate(50))
	stick := ecs.Input[Stick](game)
	match := netsim.NewMatch(fatal{log.Default()}, game, &netsim.Options{Conditions: netsim.Conditions{RTT: 200 * time.Millisecond}})
	match.Server.OnJoin(func(p *replication.Peer) { match.Server.Spawn(p, stick) })
	player := match.Join(nil)

	if err := player.SetInputDelay(replication.InputDelay{Min: 1, Max: 4}); err != nil {
		log.Fatal(err)
	}
	match.Run(5 * time.Second)
	fmt.Println(player.Stats().InputDelay) // four ticks of 20 ms
	// Output: 80ms
}
