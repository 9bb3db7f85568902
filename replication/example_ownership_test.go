package replication_test

import (
	"fmt"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
)

func ExampleServer_Spawn() {
	type Cursor struct{ At components.Vec2 }
	type Keys struct{ Up, Down bool }
	var (
		game   = ecs.NewGame("pong")
		place  = ecs.Component[components.Transform2D](game)
		keys   = ecs.Input[Keys](game)
		camera = donburi.NewTag("camera")

		paddle = ecs.Kind(game, "paddle", ecs.Has(keys), ecs.With(place, ecs.Predicted), ecs.OnOwner(camera))

		// Its owner moves it, at up to 20 units a second.
		cursor = ecs.Component[Cursor](game, ecs.ClientAuthoritative, ecs.Validate(func(w ecs.Write[Cursor]) bool {
			return w.New.At.Sub(w.Old.At).Len() <= 20*w.Seconds
		}))
	)
	srv, err := replication.NewServer(game, ecs.NewWorld(), nil)
	if err != nil {
		panic(err)
	}
	e := srv.Spawn(nil, paddle, cursor)
	fmt.Println(e.HasComponent(place), e.HasComponent(cursor), e.HasComponent(camera))
	// Output: true true false
}
