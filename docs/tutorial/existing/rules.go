package main

import (
	"github.com/yohamta/donburi"
	donburiecs "github.com/yohamta/donburi/ecs"
	"github.com/yohamta/donburi/features/transform"

	"github.com/oyako-net/oyako/docs/tutorial/existing/internal/ebiten"
	"github.com/oyako-net/oyako/ecs"
)

// SpriteData is how an entity looks.
type SpriteData struct {
	Name  string
	Image *ebiten.Image `net:"-"`
}

// ControlsData is what a player does.
type ControlsData struct {
	Left, Right bool // held
	Turn        bool `net:"pressed"` // true for one frame
}

// layerActors is one of the game's layers.
const layerActors donburiecs.LayerID = 1

var (
	game     = ecs.NewGame("walkers")
	sprite   = ecs.Register(game, donburi.NewComponentType[SpriteData]())
	place    = ecs.RegisterTransform(game, ecs.Field("LocalPosition", "step=1/16"))
	actors   = ecs.RegisterLayer(game, layerActors)
	controls = ecs.Input[ControlsData](game)

	player = ecs.Kind(game, "player", ecs.Has(sprite, controls, actors), ecs.With(place, ecs.Predicted))
)

func init() { game.AddSystem(walk) }

func walk(t *ecs.Tick) {
	for e := range t.Each(place, controls) {
		keys, step := controls.Get(e), 120*float64(t.Seconds())
		if keys.Left {
			place.Get(e).LocalPosition.X -= step
		}
		if keys.Right {
			place.Get(e).LocalPosition.X += step
		}
		if keys.Turn {
			place.Get(e).LocalScale.X *= -1
		}
	}
}

func plantTree(world donburi.World, x float64) {
	tree := world.Entry(world.Create(place)) // it holds its parts together, and has no sprite
	place.Get(tree).LocalPosition.X = x
	for i, name := range []string{"trunk", "crown"} {
		part := world.Entry(world.Create(place, sprite))
		place.Get(part).LocalPosition.Y = -16 * float64(i)
		sprite.Get(part).Name = name
		transform.AppendChild(tree, part, false)
	}
}
