package ecs_test

import (
	"fmt"
	"log"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

// fatal stands in for a *testing.T, which an example does not have.
type fatal struct{ *log.Logger }

func (fatal) Helper() {}

// play runs a game's server and one client, who owns an entity with the components, if there are any.
func play(game *ecs.Game, types ...donburi.IComponentType) (*netsim.Match, *replication.Client) {
	match := netsim.NewMatch(fatal{log.Default()}, game, nil)
	if len(types) > 0 {
		match.Server.OnJoin(func(p *replication.Peer) { match.Server.Spawn(p, types...) })
	}
	client := match.Join(nil).Client
	match.Run(time.Second)
	return match, client
}

// A component, an input, and one system for both sides.
func Example() {
	type Body struct {
		X float32 `net:"min=-512,max=512,step=1/64"`
	}
	type Keys struct{ Right bool }
	var (
		game = ecs.NewGame("hello")
		body = ecs.Component[Body](game, ecs.ServerAuthoritative, ecs.Predicted)
		keys = ecs.Input[Keys](game)
	)
	game.AddSystem(func(t *ecs.Tick) {
		for e := range t.Each(body, keys) {
			if keys.Get(e).Right {
				body.Get(e).X += 5 * t.Seconds()
			}
		}
	})

	match, client := play(game, body, keys)
	me, _ := client.Mine(keys)
	keys.SetValue(me, Keys{Right: true})
	match.Run(time.Second)
	fmt.Printf("%.0f\n", body.Get(me).X)
	// Output: 5
}

func ExampleGame_Check() {
	type Gold struct{ Coins int }
	game := ecs.NewGame("bank")
	ecs.Component[Gold](game, ecs.OwnerOnly|ecs.OthersOnly)
	fmt.Println(game.Check())
	// Output:
	// mistake in the game's declaration "bank":
	// Gold is both OwnerOnly and OthersOnly; keep one, or neither to send it to everyone
}

// An existing component type gets its tags from options, without a change to its source.
func ExampleRegister() {
	type Sprite struct {
		X     float64
		Image *[]byte
	}
	sprite := donburi.NewComponentType[Sprite]()
	game := ecs.NewGame("sprites")
	ecs.Register(game, sprite, ecs.Field("X", "step=1/4"), ecs.Field("Image", "-"))

	match, client := play(game)
	sprite.SetValue(match.Server.Spawn(nil, sprite), Sprite{X: 1.3, Image: new([]byte)})
	match.Run(time.Second)
	for e := range ecs.All(client.World(), sprite) {
		fmt.Println(sprite.GetValue(e))
	}
	// Output: {1.25 <nil>}
}

func ExampleKind() {
	type Keys struct{ Up, Down bool }
	var (
		game   = ecs.NewGame("pong")
		place  = ecs.Component[components.Transform2D](game)
		keys   = ecs.Input[Keys](game)
		camera = donburi.NewTag("camera")

		paddle = ecs.Kind(game, "paddle", ecs.Has(keys), ecs.With(place, ecs.Predicted), ecs.OwnerHas(camera))
	)
	e := ecs.Create(game, ecs.NewWorld(), paddle)
	fmt.Println("for a server:", e.HasComponent(place), e.HasComponent(camera))

	_, client := play(game, paddle)
	e, _ = client.Mine(paddle)
	fmt.Println("on its owner's client:", e.HasComponent(place), e.HasComponent(camera))
	// Output:
	// for a server: true false
	// on its owner's client: true true
}

func ExampleValidate() {
	type Cursor struct{ At components.Vec2 }
	var (
		game = ecs.NewGame("pointing")
		// Its owner moves it, at up to 20 units a second.
		cursor = ecs.Component[Cursor](game, ecs.ClientAuthoritative, ecs.Validate(func(w ecs.Write[Cursor]) bool {
			return w.New.At.Sub(w.Old.At).Len() <= 20*w.Seconds
		}))
	)
	match, client := play(game, cursor)
	me, _ := client.Mine(cursor)
	for _, x := range []float32{0.25, 500} {
		cursor.Get(me).At.X = x
		match.Run(time.Second)
		fmt.Printf("%.2f\n", cursor.Get(me).At.X)
	}
	// Output:
	// 0.25
	// 0.25
}

func ExampleResource() {
	type Round struct{ Number int }
	game := ecs.NewGame("rounds")
	round := ecs.Resource[Round](game)

	match, client := play(game)
	round.Get(match.Server.World()).Number = 2
	match.Run(time.Second)
	fmt.Println(round.Get(client.World()).Number)
	// Output: 2
}

// A truck is handed to a driver, and stays when the driver leaves.
func ExampleSetOwner() {
	game := ecs.NewGame("garage")
	truck := ecs.Kind(game, "truck", ecs.OutlivesOwner())

	match, client := play(game)
	e := match.Server.Spawn(nil, truck)
	ecs.SetOwner(e, client.ID())
	match.Run(time.Second)
	_, driving := client.Mine(truck)
	fmt.Println("driving:", driving)

	match.Players[0].Leave()
	match.Run(time.Second)
	fmt.Println("parked:", e.Valid() && ecs.Owner(e) == ecs.Nobody)
	// Output:
	// driving: true
	// parked: true
}
