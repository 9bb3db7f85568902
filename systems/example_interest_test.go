package systems_test

import (
	"fmt"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/systems"
)

func ExampleNearby() {
	type Seat struct{ In donburi.Entity }
	game := ecs.NewGame("convoy")
	place := ecs.Component[components.Transform3D](game, systems.Nearby("Position", 50, 5))
	seat := ecs.Component[Seat](game, systems.Parent("In"))

	match, player, _ := play(game, place)
	truck, rider := match.Server.Spawn(nil, place), match.Server.Spawn(nil, seat)
	seat.Get(rider).In = truck.Entity()
	for _, x := range []float32{60, 49, 54, 56} {
		place.Get(truck).Position.X = x
		match.Converge()
		_, seen := player.Entry(ecs.ID(rider))
		fmt.Println(x, seen)
	}
	// Output:
	// 60 false
	// 49 true
	// 54 true
	// 56 false
}
