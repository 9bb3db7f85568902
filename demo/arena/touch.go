package arena

import "github.com/oyako-net/oyako/demo/internal/kit"

var touch = kit.Touch{Stick: true, Drag: kit.DragAims, Buttons: []kit.Button{{Label: "Rocket", Key: "Space"}, {Label: "Door", Key: "KeyE"}}}
