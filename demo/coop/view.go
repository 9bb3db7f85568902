package coop

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/systems"
)

var skillButtons = [...]struct {
	name, label string
	keys        []kit.Key
	sound       kit.Sound
}{
	slash:  {"SLASH", "click", []kit.Key{kit.MouseLeft}, kit.Slide},
	lance:  {"LANCE", "right", []kit.Key{kit.MouseRight, "KeyE"}, kit.Shot},
	meteor: {"METEOR", "space", []kit.Key{"Space"}, kit.Boom},
}

// view reads a person's input and draws the game.
type view struct {
	client *replication.Client
	camera vec
	wave   int
	waveAt float32 // the canvas's time when that wave began

	sinceHurt float32 // the hero's SinceHurt in the last frame; a lower value means a new hit
}

func newView(c *replication.Client) kit.View { return &view{client: c} }

func (v *view) Read(in *kit.Input) {
	me, ok := v.client.Mine(hero)
	if !ok {
		return
	}
	w := will.Get(me)
	w.Move, w.Aim = in.Arrows(), in.Mouse
	if in.Touch {
		w.Aim = touchAim(in, me)
	}
	// A requested skill stays set until it is cast, so a tap during another cast is not lost.
	for skill := slash; skill <= meteor; skill++ {
		if in.Held(skillButtons[skill].keys...) && vitals.Get(me).Cooldown[skill] == 0 && vitals.Get(me).Casting != skill {
			w.Skill = max(w.Skill, skill)
		}
	}
}

func (v *view) Draw(c *kit.Canvas) {
	w := v.client.World()
	me, joined := v.client.Mine(hero)
	var shake vec
	if joined {
		v.camera = v.camera.Add(pose.Get(me).Pos.Scale(0.6).Sub(v.camera).Scale(6 * c.Seconds))
		shake = components.Heading(70 * c.Time).Scale(0.5 * max(0.25-vitals.Get(me).SinceHurt, 0))
	}
	c.CameraIn(c.FreeArea(), v.camera.Add(shake), kit.V(26, 22))
	drawField(c)
	// Only the player's own hero has the component will, so the last layer draws that hero on top.
	for _, layer := range []struct {
		kind donburi.IComponentType
		draw func(*kit.Canvas, *donburi.Entry)
	}{{enemy, drawEnemyMarks}, {will, drawCastPreview}, {enemy, drawEnemy}, {spell, drawSpell}, {hero, drawHero}, {will, drawHero}} {
		for e := range ecs.All(w, layer.kind) {
			layer.draw(c, e)
		}
	}
	for e := range ecs.All(w, enemy) {
		if m := mind.Get(e); c.Ghosts && m.alive() {
			c.Circle(systems.Confirmed(v.client, e, spot).Pos, breeds[m.Breed].radius, kit.Ghost(0.04))
		}
	}

	c.Screen()
	v.drawWave(c, siege.Get(w))
	drawScoreboard(c, w)
	if joined {
		drawVitals(c, vitals.Get(me))
		if vitals.Get(me).SinceHurt < v.sinceHurt {
			c.Play(kit.Hurt, 0.7)
		}
		v.sinceHurt = vitals.Get(me).SinceHurt
	}
	drawNames(c, w)
}
