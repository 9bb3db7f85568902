package main

import (
	"github.com/yohamta/donburi"
	"github.com/yohamta/donburi/features/transform"

	"github.com/oyako-net/oyako/docs/tutorial/existing/internal/ebiten"
	"github.com/oyako-net/oyako/ecs"
)

// SpriteData is how an entity looks.
type SpriteData struct {
	Name  string
	Image *ebiten.Image `net:"-"`
}

// ControlsData is what a player holds down.
type ControlsData struct{ Left, Right bool }

var (
	game     = ecs.NewGame("walkers")
	sprite   = ecs.Register(game, donburi.NewComponentType[SpriteData]())
	place    = ecs.Register(game, transform.Transform, ecs.Field("LocalPosition", "step=1/16"))
	controls = ecs.Input[ControlsData](game)

	player = ecs.Kind(game, "player", ecs.Has(sprite, controls), ecs.With(place, ecs.Predicted))
)

func init() { game.AddSystem(walk) }

func walk(t *ecs.Tick) {
	for e := range t.Each(place, controls) {
		held, step := controls.Get(e), 120*float64(t.Seconds())
		if held.Left {
			place.Get(e).LocalPosition.X -= step
		}
		if held.Right {
			place.Get(e).LocalPosition.X += step
		}
	}
}

func plantTree(world donburi.World, x float64) {
	tree := world.Entry(world.Create(place, sprite))
	place.Get(tree).LocalPosition.X = x
	sprite.Get(tree).Name = "tree"
}
