package arena

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/ecs"
)

const (
	barrel    = 1.05
	earshot   = 30
	mostClips = 600
)

type cue struct {
	Effect
	who donburi.Entity
}

// A clip is drawn for some seconds, with the share of them that has passed.
type clip struct {
	start, seconds float32
	draw           func(passed float32)
}

func (v *view) animate(seconds float32, draw func(passed float32)) {
	if len(v.clips) < mostClips {
		v.clips = append(v.clips, clip{v.Time, seconds, draw})
	}
}

func (v *view) playClips() {
	v.clips = slices.DeleteFunc(v.clips, func(c clip) bool { return v.Time > c.start+c.seconds })
	for _, c := range v.clips {
		c.draw((v.Time - c.start) / c.seconds)
	}
}

func (v *view) startClips() {
	for _, c := range v.cues {
		if who, ok := ecs.Entry(v.world, c.who); ok {
			v.start(who, c.Effect)
		}
	}
	v.cues = v.cues[:0]
}

func (v *view) start(who *donburi.Entry, fx Effect) {
	id, pos := ecs.Owner(who), body.Get(who).Pos
	color := v.colorOf(id)
	switch fx.What {
	case shot:
		muzzle := pos.Add(fx.At.Sub(pos).Limit(barrel))
		v.recoil[id] = 1
		v.sound(kit.Shot, pos, 0.5)
		v.sparks(fx.At, 4, 1.2, color)
		v.animate(0.16, func(passed float32) {
			v.Line(muzzle.Add(fx.At.Sub(muzzle).Scale(passed*passed)), fx.At, kit.Stroke(color, 0.1).Alpha(1-passed))
			v.Circle(muzzle, 0.35*(1-2*passed), kit.Fill(kit.White))
		})
	case launched:
		v.recoil[id] = 1.6
		v.sound(kit.Launch, pos, 0.7)
	case exploded:
		v.shake = max(v.shake, 1-distance(fx.At, v.camera)/earshot)
		v.sound(kit.Boom, fx.At, 1)
		v.sparks(fx.At, 28, 5, kit.Orange)
		v.ring(fx.At, blastRadius, kit.Orange)
		v.animate(0.3, func(passed float32) {
			v.Circle(fx.At, blastRadius*(0.4+0.5*passed), kit.Fill(kit.White.Mix(kit.Orange, 3*passed)).Alpha(0.7*(1-passed)))
		})
	case opened:
		v.sound(kit.Slide, fx.At, 0.8)
	case wounded:
		v.wound(id, pos, fx)
	case died:
		v.wound(id, pos, fx)
		v.sound(kit.Death, pos, 0.7)
		v.sparks(pos, 24, 3.5, color)
		v.ring(pos, 2, color)
		v.animate(0.5, func(passed float32) { v.Circle(pos, playerRadius*(1-passed), kit.Fill(kit.White.Mix(color, 2*passed))) })
	case healed:
		v.sound(kit.Pickup, pos, 0.6)
		v.ring(fx.At, 1.5, kit.Green)
	case armed:
		v.sound(kit.Pickup, pos, 0.6)
		v.ring(fx.At, 1.5, kit.Orange)
	}
}

func (v *view) wound(victim ecs.PeerID, pos vec, fx Effect) {
	v.flash[victim] = 1
	switch v.client.ID() {
	case victim:
		v.pain, v.shake = 1, max(v.shake, 0.6)
		v.Play(kit.Hurt, 0.8)
	case fx.By:
		v.marker = 1
		v.Play(kit.Hit, 0.7)
		points, drift := strconv.Itoa(int(fx.Points)), kit.V(2*rand.Float32()-1, -1.6)
		v.animate(0.7, func(passed float32) {
			v.Text(points, pos.Add(drift.Scale(0.5+easeOut(passed))), 0.65, kit.Center, kit.Fill(kit.White).Alpha(2-2*passed))
		})
	}
}

func (v *view) sound(s kit.Sound, at vec, volume float32) {
	near := max(1-distance(at, v.camera)/earshot, 0)
	v.Play(s, volume*near*near)
}

func (v *view) ring(at vec, radius float32, color kit.Color) {
	v.animate(0.45, func(passed float32) {
		v.Circle(at, radius*easeOut(passed), kit.Stroke(color, 0.02+0.25*(1-passed)).Alpha(1-passed))
	})
}

func (v *view) sparks(at vec, count int, reach float32, color kit.Color) {
	for range count {
		way := components.Heading(2 * math.Pi * rand.Float32()).Scale(reach * (0.2 + 0.8*rand.Float32()))
		v.animate(0.25+0.35*rand.Float32(), func(passed float32) {
			v.Circle(at.Add(way.Scale(easeOut(passed))), 0.13*(1-passed), kit.Fill(color))
		})
	}
}

func easeOut(x float32) float32 { return 1 - (1-x)*(1-x)*(1-x) }
