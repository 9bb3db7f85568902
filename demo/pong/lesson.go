package pong

import "github.com/oyako-net/oyako/demo/internal/kit"

var lesson = []kit.Switch{
	{Name: "prediction", Effect: "Off: your paddle waits for the server."},
	{Name: "ghosts", Effect: "Where the server last said that the ball and paddles were."},
}
