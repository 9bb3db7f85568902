package shooter

import (
	"fmt"
	"math"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/ecs"
)

// Lengths are in screen units.
const (
	margin             = 12
	textSize           = 13
	statusHeight       = 44
	boardWidth         = 216
	compactStatusWidth = 170
)

// Panel is the paint behind the HUD's texts.
var Panel = kit.Fill(kit.Dark).Alpha(0.78)

// HUD draws what a shooter shows over its world. Call Begin in each frame, after the canvas's Screen, and then draw its parts from the top down.
type HUD struct {
	// Self is the player whose screen it is, or 0.
	Self ecs.PeerID
	// An effect raises each of these to 1, and it then fades.
	DamageFlash, HitMarker float32

	c           *kit.Canvas
	feed        []feedLine // newest last
	boardBottom float32
}

// Begin starts a frame, and draws the flash of damage.
func (h *HUD) Begin(c *kit.Canvas) {
	h.c = c
	if c.Jumped {
		h.feed = nil
	}
	h.DamageFlash = max(h.DamageFlash-3*c.Seconds, 0)
	h.HitMarker = max(h.HitMarker-3*c.Seconds, 0)
	if h.DamageFlash > 0 {
		c.Rect(kit.Vec{}, c.Size, kit.Fill(kit.Red).Alpha(0.1*h.DamageFlash))
		c.Rect(kit.Vec{}, c.Size, kit.Stroke(kit.Red, 14).Alpha(0.7*h.DamageFlash))
	}
}

func (h *HUD) isNarrow() bool { return h.c.Size.X < 640 }

// isCompact reports whether all of the HUD must lie along the top of the screen.
func (h *HUD) isCompact() bool { return h.c.Touch || h.isNarrow() || h.c.Size.Y < 420 }

// ColorOf returns a player's color.
func (h *HUD) ColorOf(id ecs.PeerID) kit.Color {
	if id == h.Self {
		return kit.Yellow
	}
	return kit.PlayerColor(id)
}

// HealthColor returns the color of a share of full health.
func HealthColor(share float32) kit.Color {
	if share < 0.35 {
		return kit.Red
	}
	return kit.Green
}

// DrawStatus draws the player's health, and returns a strip beside or below that for its ammunition.
func (h *HUD) DrawStatus(points int32) (ammo components.Box2) {
	c := h.c
	corner, size := kit.V(margin, c.Size.Y-margin-statusHeight), kit.V(336, statusHeight)
	bar := components.Box2{Min: kit.V(60, 17), Max: kit.V(210, 27)}
	ammo = components.Box2{Min: kit.V(224, 10), Max: kit.V(324, 34)}
	if h.isCompact() {
		size.X = min(compactStatusWidth, (c.Size.X-3*margin)/2)
		corner = kit.V(c.Size.X-margin-size.X, margin)
		bar = components.Box2{Min: kit.V(60, 9), Max: kit.V(size.X-12, 17)}
		ammo = components.Box2{Min: kit.V(60, 22), Max: kit.V(size.X-12, 38)}
	}
	share, barSize := float32(points)/FullHealth, bar.Max.Sub(bar.Min)
	c.RoundRect(corner, size, 10, Panel)
	c.KeepClear(corner, size)
	c.Text(fmt.Sprint(points), corner.Add(kit.V(50, statusHeight/2)), 20, kit.Right, kit.Fill(kit.White))
	c.RoundRect(corner.Add(bar.Min), barSize, 5, kit.Fill(kit.Wall))
	c.RoundRect(corner.Add(bar.Min), kit.V(barSize.X*share, barSize.Y), 5, kit.Fill(HealthColor(share)))
	return components.Box2{Min: corner.Add(ammo.Min), Max: corner.Add(ammo.Max)}
}

// DrawHitMarker draws a cross around the point of aim while HitMarker lasts.
func (h *HUD) DrawHitMarker(at kit.Vec, color kit.Color) {
	for i := 0; i < 4 && h.HitMarker > 0; i++ {
		out := components.Heading(math.Pi / 4 * float32(2*i+1))
		h.c.Line(at.Add(out.Scale(9)), at.Add(out.Scale(18)), kit.Stroke(color, 3).Alpha(h.HitMarker))
	}
}

// DrawBanner draws a headline across the screen, above a bar that shows what share of a wait is left.
func (h *HUD) DrawBanner(headline string, color kit.Color, wait float32) {
	c := h.c
	middle := kit.V(c.Size.X/2, max(c.Size.Y*0.4, 150))
	free := c.FreeArea()
	c.Rect(kit.V(0, middle.Y-36), kit.V(c.Size.X, 72), Panel)
	c.FitText(headline, middle.Sub(kit.V(0, 6)), 26, min(kit.TextWidth(headline, 26), free.Max.X-free.Min.X-2*margin), kit.Center, kit.Fill(color))
	c.RoundRect(middle.Add(kit.V(-100*wait, 18)), kit.V(200*wait, 4), 2, kit.Fill(kit.Gray))
}
