package coop

import (
	"math"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/ecs"
)

var breedColors = [...]kit.Color{imp: kit.Red, hexer: 0xc04de0, brute: 0xd9603b}

func colorOf(e *donburi.Entry) kit.Color {
	if ecs.IsMine(e) {
		return kit.Yellow
	}
	return [...]kit.Color{kit.Cyan, kit.Lime, kit.Blue, kit.Green}[ecs.Owner(e)%4]
}

func pointAt(center vec, angle, radius float32) vec {
	return center.Add(components.Heading(angle).Scale(radius))
}

func sin(angle float32) float32 { return components.Heading(angle).Y }

func drawField(c *kit.Canvas) {
	var lantern vec
	c.Circle(lantern, fieldRadius, kit.Fill(kit.Floor))
	for ring := float32(lightRadius); ring < fieldRadius; ring += 2.5 {
		c.Circle(lantern, ring, kit.Stroke(kit.Grid, 0.06))
		stones := 4 * float32(int(ring/2)+2)
		for i := range int(stones) {
			angle := ring + 2*math.Pi*float32(i)/stones
			c.Line(pointAt(lantern, angle, ring), pointAt(lantern, angle, ring+2.5), kit.Stroke(kit.Grid, 0.06))
		}
	}
	c.Circle(lantern, fieldRadius, kit.Stroke(kit.Edge, 0.14))

	flicker := 1 + 0.03*sin(7*c.Time) + 0.02*sin(17*c.Time)
	for radius := float32(1); radius < 6; radius += 0.8 {
		c.Circle(lantern, radius*flicker, kit.Fill(kit.Orange).Alpha(0.035))
	}
	c.Circle(lantern, lightRadius, kit.Stroke(kit.Yellow, 0.05).Alpha(0.35))
	c.Circle(lantern, 0.7, kit.Fill(kit.Dark))
	c.Circle(lantern, 0.7, kit.Stroke(kit.Orange, 0.08))
	c.Polygon(kit.Fill(kit.Yellow).Glow(1.2), kit.V(0.1*sin(5*c.Time), -0.55*flicker),
		kit.V(0.32, 0.1), kit.V(0.2, 0.38), kit.V(0, 0.45), kit.V(-0.2, 0.38), kit.V(-0.32, 0.1))
	c.Circle(kit.V(0, 0.2), 0.15*flicker, kit.Fill(kit.White))
}

// drawEnemyMarks draws what an enemy leaves on the ground: the warning of its attack, the impact, or its corpse.
func drawEnemyMarks(c *kit.Canvas, e *donburi.Entry) {
	at, m := spot.Get(e).Pos, mind.Get(e)
	breed, color := breeds[m.Breed], breedColors[m.Breed]
	switch {
	case m.State == windingUp:
		c.Line(at, m.Mark, kit.Stroke(color, 0.04).Alpha(0.3))
		c.Circle(m.Mark, breed.splash, kit.Fill(color).Alpha(0.08))
		c.Circle(m.Mark, breed.splash, kit.Stroke(color, 0.07))
		c.Circle(m.Mark, breed.splash*m.Time/breed.windUp, kit.Fill(color).Alpha(0.25))
	case m.State == recovering && m.Time < 0.2:
		c.Circle(m.Mark, breed.splash, kit.Fill(color.Mix(kit.White, 0.4)).Alpha(0.7-3.5*m.Time))
	case m.State == dead:
		c.Circle(at, breed.radius, kit.Fill(kit.Dark).Alpha(0.6*(1-m.Time/4)))
		for i := 0; i < 7 && m.Time < 0.4; i++ {
			shard := pointAt(at, float32(i)*goldenAngle+at.X, breed.radius+(3+float32(i%3))*m.Time*(1-m.Time))
			c.Circle(shard, 0.4*(0.4-m.Time), kit.Fill(color.Mix(kit.White, m.flash/flashSeconds)))
		}
	}
}

func drawEnemy(c *kit.Canvas, e *donburi.Entry) {
	at, m := spot.Get(e).Pos, mind.Get(e)
	if !m.alive() {
		return
	}
	breed, facing := breeds[m.Breed], m.target.Sub(at).Angle()
	size, sway := breed.radius, 0.2*sin(4*breed.speed*m.Time)
	if m.State == windingUp {
		size, sway = size*(1+0.3*m.Time/breed.windUp), 0
	}
	lit := 1 - (at.Len()-fieldRadius)/5 // it comes out of the dark
	color := breedColors[m.Breed].Mix(kit.White, m.flash/flashSeconds)

	points := [...]int{imp: 5, hexer: 4, brute: 9}[m.Breed]
	outline := make([]vec, 2*points)
	for i := range outline {
		outline[i] = pointAt(at, facing+sway+math.Pi*float32(i+points%2)/float32(points), size*[...]float32{1.3, 0.85}[i%2])
	}
	c.Polygon(kit.Fill(color.Mix(kit.Dark, 0.6-4*m.flash)).Alpha(lit), outline...)
	c.Polygon(kit.Stroke(color, 0.07).Alpha(lit), outline...)
	for _, side := range [...]float32{-0.7, 0.7} {
		c.Circle(pointAt(at, facing+side, size*0.45), size*0.17, kit.Fill(kit.White).Alpha(lit+0.4))
	}
	if m.Health < breed.health {
		drawBar(c, at.Sub(kit.V(breed.radius, breed.radius*1.3+0.3)), kit.V(2*breed.radius, 0.1), float32(m.Health)/float32(breed.health), color)
	}
}

// drawCastPreview shows the player where its skill is about to land.
func drawCastPreview(c *kit.Canvas, e *donburi.Entry) {
	v, at, aim := vitals.Get(e), pose.Get(e).Pos, will.Get(e).Aim
	c.Circle(aim, 0.2, kit.Stroke(kit.Yellow, 0.05))
	if v.Casting > slash {
		box, skill := hitboxOf(v.Casting, at, aim), skills[v.Casting]
		for _, share := range [...]float32{1, v.CastFor / skill.castTime} {
			drawCapsule(c, box, skill.radius*share, kit.Yellow, 0.12)
		}
		c.Arc(at, 0.85, 0, 2*math.Pi*v.CastFor/skill.castTime, kit.Stroke(kit.Yellow, 0.08))
	}
}

func drawCapsule(c *kit.Canvas, box Hitbox, radius float32, color kit.Color, alpha float32) {
	if box.From == box.To {
		c.Circle(box.To, radius, kit.Fill(color).Alpha(alpha))
	} else if radius > 0 {
		c.Line(box.From, box.To, kit.Stroke(color, 2*radius).Alpha(alpha))
	}
}

func drawSpell(c *kit.Canvas, e *donburi.Entry) {
	box, b, color := *hitbox.Get(e), blast.Get(e), colorOf(e)
	radius, left := skills[box.Skill].radius, max(1-b.Age/visibleSeconds, 0)
	if !b.soundPlayed {
		b.soundPlayed = true
		c.Play(skillButtons[box.Skill].sound, 0.3)
		c.Play(kit.Hit, min(0.3*float32(len(b.Struck)), 0.6))
	}
	switch box.Skill {
	case slash:
		angle := box.To.Sub(box.From).Angle()
		c.Circle(box.To, radius, kit.Fill(color).Alpha(0.15*left*left))
		c.Arc(box.To, radius-0.1, angle+1.7-3.4*left, angle+1.7, kit.Stroke(color, 0.02+0.25*left).Alpha(left).Glow(0.4))
	case lance:
		drawCapsule(c, box, radius*left, color, 0.6*left)
		drawCapsule(c, box, 0.3*radius*left, kit.White, left)
	case meteor:
		drawCapsule(c, box, radius, color, 0.4*left)
		drawCapsule(c, box, radius*left*left*0.8, kit.White, 0.8*left)
		c.Circle(box.To, radius*(1.15-0.3*left), kit.Stroke(color, 0.02+0.3*left).Alpha(left).Glow(0.6))
	}
}

func drawHero(c *kit.Canvas, e *donburi.Entry) {
	p, color := pose.Get(e), colorOf(e)
	c.Line(pointAt(p.Pos, p.Facing+0.9, 0.5), pointAt(p.Pos, p.Facing+0.3, 1.15), kit.Stroke(kit.White, 0.11))
	c.Circle(p.Pos, heroRadius, kit.Fill(color).Glow(0.5))
	c.Arc(p.Pos, 0.25, p.Facing-0.9, p.Facing+0.9, kit.Stroke(kit.Dark, 0.14))
	if ecs.IsMine(e) && vitals.Get(e).Shield > 0 {
		c.Circle(p.Pos, 0.8, kit.Stroke(kit.White, 0.06).Alpha(vitals.Get(e).Shield))
	}
}
