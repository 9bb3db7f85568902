package arena

import "github.com/oyako-net/oyako/demo/internal/kit"

var lesson = []kit.Switch{
	{Name: "prediction", Effect: "Off: your keys wait for the server."},
	{Name: "interpolation", Effect: "Off: others move in jerks."},
	{Name: "compensation", Effect: "Off: aim the rifle ahead of your target."},
	{Name: "ghosts", Effect: "Where the server has things."},
}
