package main

import "github.com/oyako-net/oyako/ecs"

type Scooter struct{ At, Speed float32 }

type Keys struct {
	Kick bool `net:"pressed"`
}

var (
	game    = ecs.NewGame("race")
	scooter = ecs.Component[Scooter](game, ecs.Predicted)
	keys    = ecs.Input[Keys](game)
)

func init() { game.AddSystem(roll) }

func roll(t *ecs.Tick) {
	for e := range t.Each(scooter, keys) {
		s := scooter.Get(e)
		if keys.Get(e).Kick {
			s.Speed += 6
		}
		s.Speed *= 0.97
		s.At = min(s.At+s.Speed*t.Seconds(), 60)
	}
}
