package platformer

import "github.com/oyako-net/oyako/demo/internal/kit"

var lesson = []kit.Switch{
	{Name: "prediction", Effect: "Off: your shots wait for the server. Running and jumping never do."},
	{Name: "ghosts", Effect: "Where the server has your rivals."},
}
