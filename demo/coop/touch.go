package coop

import "github.com/oyako-net/oyako/demo/internal/kit"

var touch = kit.Touch{Stick: true}
