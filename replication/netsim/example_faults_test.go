package netsim_test

import (
	"fmt"
	"log"
	"time"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
)

// Each player has a typical network of its own, and all come to show what the server has.
func ExampleConditions() {
	type Clock struct{ Ticks int }
	game := ecs.NewGame("clock")
	clock := ecs.Resource[Clock](game)
	game.AddServerSystem(func(t *ecs.Tick) { clock.Get(t.World()).Ticks++ })

	m := netsim.NewMatch(fatal{log.Default()}, game, &netsim.Options{Conditions: netsim.HomeWiFi(), Seed: 1})
	m.Join(nil)
	m.Join(nil).Conn.SetConditions(netsim.Train())
	stormy := netsim.Satellite() // a preset is only a start
	stormy.Loss = 0.2
	m.Join(nil).Conn.SetConditions(stormy)

	m.Run(10 * time.Second)
	m.Converge()
	for _, player := range m.Players {
		fmt.Println(clock.Get(player.World()).Ticks)
	}
	// Output:
	// 600
	// 600
	// 600
}

// The server freezes for two seconds, and its player stays in the game.
func ExampleMatch_StallServer() {
	m := netsim.NewMatch(fatal{log.Default()}, ecs.NewGame("idle"), nil)
	player := m.Join(nil)
	m.Run(time.Second)

	before := m.Server.Tick()
	m.StallServer(2 * time.Second)
	m.Run(time.Second)
	fmt.Println("ticks in the stall:", m.Server.Tick()-before)

	m.Run(5 * time.Second)
	fmt.Println("connected afterwards:", player.Peer().Connected())
	// Output:
	// ticks in the stall: 0
	// connected afterwards: true
}
