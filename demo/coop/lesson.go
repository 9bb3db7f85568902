package coop

import "github.com/oyako-net/oyako/demo/internal/kit"

var lesson = []kit.Switch{
	{Name: "interpolation", Effect: "Off: your friends move in jerks."},
	{Name: "ghosts", Effect: "Where the server has the enemies."},
}
