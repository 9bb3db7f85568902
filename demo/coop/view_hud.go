package coop

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/ecs"
)

// The HUD's lengths are in screen units.
const (
	margin       = 8  // around a panel
	padding      = 10 // within one
	compactWidth = 183
	compactRow   = 38 // the height of the wave's panel in a compact HUD, and of the vitals' below it
)

// isCompact reports whether the HUD is small and keeps to the top corners.
func isCompact(c *kit.Canvas) bool { return c.Touch || c.Size.X < 720 }

// bannerAt returns where the number of a new wave is shown, below the panels.
func bannerAt(c *kit.Canvas) vec { return kit.V(c.Size.X/2, max(c.Size.Y/4, 120)) }

func (v *view) drawWave(c *kit.Canvas, s *Siege) {
	corner, size, textSize := kit.V(c.Size.X/2-126, margin), kit.V(252, 48), float32(16)
	if isCompact(c) {
		corner, size, textSize = kit.V(margin, margin), kit.V(compactPanelWidth(c), compactRow), 13
	}
	inner := size.X - 2*padding
	drawPanel(c, corner, size)
	c.FitText(fmt.Sprintf("WAVE %d · %d slain", s.wave(), s.Slain), corner.Add(kit.V(size.X/2, textSize)), textSize, inner, kit.Center, kit.Fill(kit.White))
	drawBar(c, corner.Add(kit.V(padding, 2*textSize)), kit.V(inner, 5), float32(s.Slain%killsPerWave)/killsPerWave, kit.Yellow)

	if s.wave() != v.wave {
		v.wave, v.waveAt = s.wave(), c.Time
		c.Play(kit.Score, 0.6)
	}
	if left := 2.5 - (c.Time - v.waveAt); left > 0 {
		c.Text(fmt.Sprint("WAVE ", v.wave), bannerAt(c), 54, kit.Center, kit.Fill(kit.Yellow).Alpha(left).Glow(24))
	}
}

// compactPanelWidth lets two panels lie side by side.
func compactPanelWidth(c *kit.Canvas) float32 { return min(compactWidth, (c.Size.X-3*margin)/2) }

func drawScoreboard(c *kit.Canvas, w donburi.World) {
	heroes := slices.SortedFunc(ecs.All(w, hero), func(a, b *donburi.Entry) int {
		return cmp.Or(badge.Get(b).Hits-badge.Get(a).Hits, cmp.Compare(ecs.Owner(a), ecs.Owner(b)))
	})
	var width, lineHeight, textSize float32 = 210, 21, 14
	if isCompact(c) {
		width, lineHeight, textSize = compactPanelWidth(c), 14.5, 12
	}
	corner := kit.V(c.Size.X-margin-width, margin)
	left, right := corner.X+padding, corner.X+width-padding
	drawPanel(c, corner, kit.V(width, lineHeight*(float32(len(heroes))+1.5)))

	y := margin + 0.75*lineHeight
	c.Text("HITS", kit.V(right, y), 11, kit.Right, kit.Fill(kit.Gray))
	for _, e := range heroes {
		y += lineHeight
		hits, paint := fmt.Sprint(badge.Get(e).Hits), kit.Fill(colorOf(e))
		c.FitText(badge.Get(e).Name, kit.V(left, y), textSize, right-left-kit.TextWidth(" "+hits, textSize), kit.Left, paint)
		c.Text(hits, kit.V(right, y), textSize, kit.Right, paint)
	}
}

func drawVitals(c *kit.Canvas, v *vitalsData) {
	c.Rect(vec{}, c.Size, kit.Fill(kit.Red).Alpha(0.6*(0.25-v.SinceHurt)))
	if v.Shield > 0 {
		area := c.FreeArea()
		width := area.Max.X - area.Min.X - 2*margin
		c.FitText("You fell. The lantern brings you back.", bannerAt(c).Add(kit.V(0, 50)), 18, width, kit.Center, kit.Fill(kit.White).Alpha(v.Shield))
	}
	if c.Touch {
		drawVitalsAtTop(c, v)
	} else {
		drawVitalsAtBottom(c, v)
	}
}

// drawVitalsAtBottom draws the health, and each skill with its key.
func drawVitalsAtBottom(c *kit.Canvas, v *vitalsData) {
	corner := kit.V(c.Size.X/2-126, c.Size.Y-64)
	drawPanel(c, corner.Sub(kit.V(10, 28)), kit.V(272, 82))
	drawHealth(c, corner.Sub(kit.V(0, 18)), kit.V(252, 10), v)
	for skill := slash; skill <= meteor; skill++ {
		at := corner.Add(kit.V(86*float32(skill-slash), 0))
		drawCooldown(c, at, kit.V(80, 44), v, skill)
		c.Text(skillButtons[skill].name, at.Add(kit.V(40, 16)), 14, kit.Center, kit.Fill(kit.White))
		c.Text(skillButtons[skill].label, at.Add(kit.V(40, 32)), 11, kit.Center, kit.Fill(kit.Gray))
	}
}

// drawVitalsAtTop draws the health, and the skills that have a touch button, below the wave's panel.
func drawVitalsAtTop(c *kit.Canvas, v *vitalsData) {
	const gap = 4
	corner, width := kit.V(margin, margin+compactRow+gap), compactPanelWidth(c)
	inner := width - 2*padding
	drawPanel(c, corner, kit.V(width, compactRow))
	drawHealth(c, corner.Add(kit.V(padding, 5)), kit.V(inner, 7), v)
	size := kit.V((inner-gap)/2, 17)
	for skill := lance; skill <= meteor; skill++ {
		at := corner.Add(kit.V(padding+(size.X+gap)*float32(skill-lance), 17))
		drawCooldown(c, at, size, v, skill)
		c.Text(skillButtons[skill].name, at.Add(size.Scale(0.5)), 11, kit.Center, kit.Fill(kit.White))
	}
}

func drawHealth(c *kit.Canvas, corner, size vec, v *vitalsData) {
	share := v.Health / fullHealth
	drawBar(c, corner, size, share, kit.Red.Mix(kit.Green, 1.5*share-0.25))
}

// drawCooldown draws a frame that fills as a skill gets ready.
func drawCooldown(c *kit.Canvas, corner, size vec, v *vitalsData, skill Skill) {
	ready, color := 1-v.Cooldown[skill]/skills[skill].cooldown, kit.Yellow
	if ready < 1 {
		color = kit.Edge
	}
	c.RoundRect(corner, kit.V(size.X*ready, size.Y), 8, kit.Fill(color).Alpha(0.18))
	c.RoundRect(corner, size, 8, kit.Stroke(color, 1.5))
}

// drawNames draws the other heroes' names over their heads.
func drawNames(c *kit.Canvas, w donburi.World) {
	for e := range ecs.All(w, hero) {
		if !ecs.IsMine(e) {
			c.NameTag(badge.Get(e).Name, pose.Get(e).Pos.Sub(kit.V(0, 1.1)), 0.38, kit.Fill(colorOf(e)))
		}
	}
}

func drawPanel(c *kit.Canvas, corner, size vec) {
	c.KeepClear(corner, size)
	c.RoundRect(corner, size, 10, kit.Fill(kit.Dark).Alpha(0.82))
}

func drawBar(c *kit.Canvas, corner, size vec, full float32, color kit.Color) {
	c.RoundRect(corner, size, size.Y/2, kit.Fill(kit.Wall))
	c.RoundRect(corner, kit.V(size.X*max(full, 0), size.Y), size.Y/2, kit.Fill(color))
}
