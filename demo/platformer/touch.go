package platformer

import "github.com/oyako-net/oyako/demo/internal/kit"

var touch = kit.Touch{Stick: true, Buttons: []kit.Button{{Label: "Jump", Key: "Space"}, {Label: "Shoot", Key: "KeyF"}}}
