package systems_test

import (
	"fmt"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/systems"
)

func ExampleAttach() {
	type Pose = components.Transform3D
	type Seat struct {
		In     donburi.Entity
		Offset components.Vec3
	}
	game := ecs.NewGame("convoy")
	pose := ecs.Component[Pose](game, ecs.Predicted)
	seat := ecs.Component[Seat](game, systems.Attach("In", pose, func(truck Pose, s Seat) Pose {
		truck.Position = truck.Position.Add(truck.Rotation.Rotate(s.Offset))
		return truck
	}))
	lorry := ecs.Kind(game, "truck", ecs.Has(pose))
	game.AddServerSystem(func(t *ecs.Tick) {
		for e := range t.Each(lorry) {
			pose.Get(e).Position.Z += 20 * t.Seconds()
		}
	})

	match, player, me := play(game, pose, seat)
	truck := match.Server.Spawn(nil, lorry)
	pose.Get(truck).Rotation.W = 1
	rider, _ := match.Server.Entry(ecs.ID(me))
	seat.SetValue(rider, Seat{In: truck.Entity(), Offset: components.Vec3{Y: 1, Z: -2}})
	match.Run(2 * time.Second)

	corrections := player.Stats().Corrections
	match.Run(5 * time.Second)
	shown, _ := player.Entry(ecs.ID(truck))
	fmt.Printf("%.2f from the truck\n", pose.Get(me).Position.Sub(pose.Get(shown).Position))
	fmt.Println(player.Stats().Corrections-corrections, "corrections")
	// Output:
	// {0.00 1.00 -2.00} from the truck
	// 0 corrections
}
