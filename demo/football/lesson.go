package football

import "github.com/oyako-net/oyako/demo/internal/kit"

var lesson = []kit.Switch{
	{Name: "prediction", Effect: "Off: your keys wait for the server."},
	{Name: "everyone", Effect: "Off: other cars are shown where they were a moment ago."},
	{Name: "delay", Effect: "Your keys act this much later."},
	{Name: "interpolation", Effect: "Off: cars that you do not predict move in jerks."},
	{Name: "ghosts", Effect: "Where the server has the cars and the ball."},
}
