package ecs_test

import (
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/yohamta/donburi"
	donburiecs "github.com/yohamta/donburi/ecs"
	"github.com/yohamta/donburi/features/transform"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
)

// replicate returns what a client has of a world after a second.
func replicate(game *ecs.Game, world donburi.World) donburi.World {
	server, err := replication.NewServer(game, world, nil)
	if err != nil {
		log.Fatal(err)
	}
	client, err := replication.NewClient(game, ecs.NewWorld(), server.Connect(), nil)
	for frame := 0; frame < 60 && err == nil; frame++ {
		now := time.UnixMilli(int64(frame) * 16)
		err = errors.Join(server.Update(now), client.Update(now))
	}
	if err != nil {
		log.Fatal(err)
	}
	return client.World()
}

func ExampleRegisterTransform() {
	game := ecs.NewGame("ships")
	place, flag := ecs.RegisterTransform(game), ecs.Tag(game, "flag")

	world := ecs.NewWorld()
	ship, top := ecs.Create(game, world, place), ecs.Create(game, world, place, flag)
	place.Get(ship).LocalPosition.X = 100
	place.Get(top).LocalPosition.Y = 8
	transform.AppendChild(ship, top, false)

	fmt.Println(transform.WorldPosition(flag.MustFirst(replicate(game, world))).XY())
	// Output: 100 8
}

func ExampleRegisterLayer() {
	const sky donburiecs.LayerID = 1
	game := ecs.NewGame("weather")
	cloud := ecs.Tag(game, "cloud")
	ecs.RegisterLayer(game, sky)

	level := donburiecs.NewECS(ecs.NewWorld())
	level.CreateMany(sky, 3, cloud)

	fmt.Println(donburiecs.NewQuery(sky, nil).Count(replicate(game, level.World)))
	// Output: 3
}
