package platformer

import (
	"math"

	"github.com/oyako-net/oyako/demo/internal/kit"
)

// Zooms are in screen units to a unit of the level.
const (
	minWholeZoom = 14 // if the whole level would be smaller than this, the camera follows the player
	followZoom   = 18
)

// scenery is all that is drawn, from the sky to below the floor, with a margin.
var scenery = box{Min: kit.V(-0.6, -3.6), Max: kit.V(width+0.6, height+1.8)}

// aimCamera shows the whole level in an area of the screen, or if that is too small the part around the player.
func (v *view) aimCamera(c *kit.Canvas, area box) {
	room := area.Max.Sub(area.Min)
	shown := scenery.Max.Sub(scenery.Min)
	target := scenery.Min.Add(shown.Scale(0.5))
	if me, ok := v.Mine(body); ok && min(room.X/shown.X, room.Y/shown.Y) < minWholeZoom {
		// The camera strays from the middle only as far as there is scenery to show.
		slack := shown.Sub(room.Scale(1.0 / followZoom)).Scale(0.5)
		slack = kit.V(max(slack.X, 0), max(slack.Y, 0))
		target = box{Min: target.Sub(slack), Max: target.Add(slack)}.Nearest(body.Get(me).Pos.Sub(kit.V(0, 1)))
		shown = kit.V(max(room.X, 1), max(room.Y, 1)).Scale(1.0 / followZoom)
	}
	if v.camera == (vec{}) {
		v.camera = target
	}
	share := 1 - float32(math.Exp(float64(-8*c.Seconds)))
	v.camera = v.camera.Add(target.Sub(v.camera).Scale(share))
	c.CameraIn(area, v.camera, shown)
}
