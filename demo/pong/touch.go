package pong

import "github.com/oyako-net/oyako/demo/internal/kit"

var touch = kit.Touch{Stick: true}

// paddleMove returns the paddle's share of its top speed. A key gives all of it, and the stick as much as it is tilted.
func paddleMove(in *kit.Input) float32 {
	if abs(in.Stick.Y) > kit.DeadZone {
		return in.Stick.Y
	}
	return in.Arrows().Y
}
