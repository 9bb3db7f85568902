package docs

import (
	"fmt"

	"github.com/oyako-net/oyako/ecs"
)

func Example_prediction() {
	type Body struct{ X float32 }
	type Keys struct {
		Move float32 `net:"min=-1,max=1,step=1/64"` // held
		Fire bool    `net:"pressed"`
		Turn float32 `net:"summed,step=1/8"`
	}
	game := ecs.NewGame("walk")
	body, keys := ecs.Component[Body](game, ecs.Predicted), ecs.Input[Keys](game)
	game.AddSystem(func(t *ecs.Tick) {
		for e := range t.Each(body, keys) {
			body.Get(e).X += 5 * keys.Get(e).Move * t.Seconds()
		}
	})
	fmt.Println(game.Check())
	// Output: <nil>
}
