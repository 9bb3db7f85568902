package ecs_test

import (
	"fmt"
	"log"
	"time"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
)

func ExampleDormant() {
	type Gold struct{ Coins int }
	game := ecs.NewGame("town")
	gold := ecs.Component[Gold](game)
	chest := ecs.Kind(game, "chest", ecs.Has(gold), ecs.Dormant())

	match := netsim.NewMatch(fatal{log.Default()}, game, nil)
	player := match.Join(nil)
	e := match.Server.Spawn(nil, chest)
	show := func() {
		match.Run(time.Second)
		seen, _ := player.Replica(e)
		fmt.Println(gold.Get(seen).Coins)
	}
	show()

	gold.Get(e).Coins = 5 // without a mark, no client hears of this
	show()

	gold.Get(e).Coins = 7
	ecs.MarkChanged(e)
	show()
	// Output:
	// 0
	// 0
	// 7
}
