package coop

import (
	"cmp"
	"fmt"
	"slices"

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
	c.Camera(v.camera.Add(shake), kit.V(26, 22))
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
}

func (v *view) drawWave(c *kit.Canvas, s *Siege) {
	middle := c.Size.X / 2
	drawPanel(c, kit.V(middle-126, 10), kit.V(252, 48))
	c.Text(fmt.Sprintf("WAVE %d · %d slain", s.wave(), s.Slain), kit.V(middle, 26), 16, kit.Center, kit.Fill(kit.White))
	drawBar(c, kit.V(middle-110, 42), kit.V(220, 5), float32(s.Slain%killsPerWave)/killsPerWave, kit.Yellow)
	if s.wave() != v.wave {
		v.wave, v.waveAt = s.wave(), c.Time
		c.Play(kit.Score, 0.6)
	}
	if left := 2.5 - (c.Time - v.waveAt); left > 0 {
		c.Text(fmt.Sprint("WAVE ", v.wave), kit.V(middle, c.Size.Y/4), 54, kit.Center, kit.Fill(kit.Yellow).Alpha(left).Glow(24))
	}
}

func drawScoreboard(c *kit.Canvas, w donburi.World) {
	heroes := slices.SortedFunc(ecs.All(w, hero), func(a, b *donburi.Entry) int {
		return cmp.Or(badge.Get(b).Hits-badge.Get(a).Hits, cmp.Compare(ecs.Owner(a), ecs.Owner(b)))
	})
	drawPanel(c, kit.V(c.Size.X-190, 10), kit.V(180, 32+20*float32(len(heroes))))
	c.Text("HITS", kit.V(c.Size.X-22, 25), 11, kit.Right, kit.Fill(kit.Gray))
	for i, e := range heroes {
		y, paint := 44+20*float32(i), kit.Fill(colorOf(e))
		c.Text(fmt.Sprintf("%.13s", badge.Get(e).Name), kit.V(c.Size.X-178, y), 14, kit.Left, paint)
		c.Text(fmt.Sprint(badge.Get(e).Hits), kit.V(c.Size.X-22, y), 14, kit.Right, paint)
	}
}

func drawVitals(c *kit.Canvas, v *vitalsData) {
	c.Rect(vec{}, c.Size, kit.Fill(kit.Red).Alpha(0.6*(0.25-v.SinceHurt)))
	if v.Shield > 0 {
		c.Text("You fell. The lantern brings you back.", kit.V(c.Size.X/2, c.Size.Y/3), 18, kit.Center, kit.Fill(kit.White).Alpha(v.Shield))
	}

	corner := kit.V(c.Size.X/2-126, c.Size.Y-64)
	drawPanel(c, corner.Sub(kit.V(10, 28)), kit.V(272, 82))
	drawBar(c, corner.Sub(kit.V(0, 18)), kit.V(252, 10), v.Health/fullHealth, kit.Red.Mix(kit.Green, 1.5*v.Health/fullHealth-0.25))
	for skill := slash; skill <= meteor; skill++ {
		at, size, color := corner.Add(kit.V(86*float32(skill-slash), 0)), kit.V(80, 44), kit.Yellow
		ready := 1 - v.Cooldown[skill]/skills[skill].cooldown
		if ready < 1 {
			color = kit.Edge
		}
		c.RoundRect(at, kit.V(size.X*ready, size.Y), 8, kit.Fill(color).Alpha(0.18))
		c.RoundRect(at, size, 8, kit.Stroke(color, 1.5))
		c.Text(skillButtons[skill].name, at.Add(kit.V(40, 16)), 14, kit.Center, kit.Fill(kit.White))
		c.Text(skillButtons[skill].label, at.Add(kit.V(40, 32)), 11, kit.Center, kit.Fill(kit.Gray))
	}
}

func drawPanel(c *kit.Canvas, corner, size vec) {
	c.RoundRect(corner, size, 10, kit.Fill(kit.Dark).Alpha(0.82))
}

func drawBar(c *kit.Canvas, corner, size vec, full float32, color kit.Color) {
	c.RoundRect(corner, size, size.Y/2, kit.Fill(kit.Wall))
	c.RoundRect(corner, kit.V(size.X*max(full, 0), size.Y), size.Y/2, kit.Fill(color))
}
