package coop

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/ecs"
)

var touch = kit.Touch{Stick: true, Drag: kit.DragAims, Buttons: []kit.Button{{Label: "Lance", Key: "KeyE"}, {Label: "Meteor", Key: "Space"}}}

// touchAimDistance is how far from a hero its aim lies, in metres, unless that is on an enemy.
const touchAimDistance = 5

// touchAim returns where a hero aims on a touch screen. A thumb that presses a skill's button has left
// the aiming stick, so without that the hero aims at the nearest enemy in reach, or else ahead.
func touchAim(in *kit.Input, me *donburi.Entry) vec {
	p := pose.Get(me)
	towards := func(direction vec) vec { return p.Pos.Add(direction.Unit().Scale(touchAimDistance)) }
	if in.Aim.Len() > kit.DeadZone {
		return towards(in.Aim)
	}
	if at, ok := nearestEnemy(me.World, p.Pos, skills[lance].reach); ok {
		return at
	}
	if in.Stick.Len() > kit.DeadZone {
		return towards(in.Stick)
	}
	return towards(components.Heading(p.Facing))
}

// nearestEnemy returns the position of the living enemy that is nearest to a point, if one is within reach.
func nearestEnemy(w donburi.World, from vec, reach float32) (at vec, found bool) {
	for e := range ecs.All(w, enemy) {
		there := spot.Get(e).Pos
		if d := distance(from, there); mind.Get(e).alive() && d < reach {
			at, found = there, true
			reach = d
		}
	}
	return at, found
}
