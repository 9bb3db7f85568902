package platformer

import (
	"math"

	"github.com/oyako-net/oyako/demo/internal/kit"
)

func sin(x float32) float32 { return float32(math.Sin(float64(x))) }

func drawLevel(c *kit.Canvas) {
	const top = -3
	for band := range 12 {
		c.Rect(kit.V(0, top+2*float32(band)), kit.V(width, 2.05), kit.Fill(kit.Floor.Mix(kit.Violet, float32(band*band)/700)))
	}
	for i := range 60 {
		n := float32(i)
		c.Circle(kit.V(20+19.5*sin(n*n*1.7), 5+6.5*sin(n*12.9)), 0.05, kit.Fill(kit.White).Alpha(0.35+0.25*sin(c.Time+n)))
	}
	for _, halo := range []float32{2.6, 2, 1.4} {
		c.Circle(kit.V(35, 1.5), halo, kit.Fill(kit.Gray).Alpha(0.5/(halo*halo*halo)))
	}
	for layer, color := range []kit.Color{kit.Grid, kit.Floor} {
		n, ridge := float32(layer), []vec{{X: width, Y: height}, {Y: height}}
		for x := float32(0); x <= width; x += 2 {
			ridge = append(ridge, kit.V(x, 13.5+3.5*n+1.8*sin(x/4+3*n)+0.7*sin(x*1.3+n)))
		}
		c.Polygon(kit.Fill(color), ridge...)
	}
	for _, l := range ledges {
		size := kit.V(l.Max.X-l.Min.X, min(l.Max.Y-l.Min.Y, 1.2))
		c.RoundRect(l.Min, size, 0.2, kit.Fill(kit.Wall))
		c.RoundRect(l.Min, kit.V(size.X, 0.2), 0.1, kit.Fill(kit.Edge.Mix(kit.Green, 0.45)))
	}
	c.RoundRect(kit.V(0, top), kit.V(width, height-top+1.2), 0.2, kit.Stroke(kit.Wall, 0.16))
}

func drawCoin(c *kit.Canvas, at vec) {
	half := kit.V(0.08+(coinRadius-0.08)*max(sin(3*c.Time+at.X), -sin(3*c.Time+at.X)), coinRadius)
	at.Y += 0.08 * sin(2*c.Time+at.X)
	c.Circle(at, 1.6*coinRadius, kit.Fill(kit.Yellow).Alpha(0.08))
	c.RoundRect(at.Sub(half), half.Scale(2), half.X, kit.Fill(kit.Yellow.Mix(kit.Orange, 0.6)))
	c.RoundRect(at.Sub(half.Scale(0.7)), half.Scale(1.4), 0.7*half.X, kit.Fill(kit.Yellow))
}

func drawMonster(c *kit.Canvas, m Monster) {
	feet := m.feet()
	if m.Down > 0 {
		color := kit.Red.Mix(kit.Wall, 0.6)
		if m.Down < tickRate && m.Down/6%2 == 0 {
			color = kit.Red
		}
		c.RoundRect(feet.Sub(kit.V(0.6, 0.4)), kit.V(1.2, 0.4), 0.15, kit.Fill(color))
		c.Text("x x", feet.Sub(kit.V(0, 0.2)), 0.4, kit.Center, kit.Fill(kit.White))
		return
	}
	tall, look := 1.2+0.08*sin(5*m.X), m.Vel/patrolSpeed*0.12
	at := func(x, y float32) vec { return feet.Add(kit.V(x, -y*tall)) }
	c.Polygon(kit.Fill(kit.Red).Glow(0.4), at(-0.6, 0), at(-0.6, 0.95), at(-0.3, 0.75), at(0, 1.05), at(0.3, 0.75), at(0.6, 0.95), at(0.6, 0))
	for _, side := range []float32{-1, 1} {
		c.Polygon(kit.Fill(kit.White), at(look+0.36*side, 0.6), at(look+0.06*side, 0.44), at(look+0.32*side, 0.36))
	}
	c.Line(at(look-0.2, 0.2), at(look+0.2, 0.2), kit.Stroke(kit.Dark, 0.09))
}

// drawRacer draws a player, stretched by its speed through the air.
func drawRacer(c *kit.Canvas, b Body, color kit.Color, alpha float32) {
	fill := func(color kit.Color) kit.Paint { return kit.Fill(color).Alpha(alpha) }
	at := func(x, y float32) vec { return b.Pos.Add(kit.V(x*b.facing(), -y)) }
	half := 0.5 - 0.1*min(max(b.Vel.Y, -b.Vel.Y)/jumpSpeed, 1)
	swing := 0.25 * sin(2.5*b.Pos.X) * b.Vel.X / runSpeed
	for _, side := range []float32{-1, 1} {
		c.Circle(at(side*(0.2+swing), 0.14), 0.14, fill(color.Mix(kit.Dark, 0.35)))
	}
	c.RoundRect(b.Pos.Sub(kit.V(half, 1.25)), kit.V(2*half, 1.08), 0.34, fill(color))
	for _, x := range []float32{0, 0.28} {
		c.Line(at(x, 0.98), at(x, 0.84), kit.Stroke(kit.Dark, 0.13).Alpha(alpha))
	}
	c.Polygon(fill(kit.Edge), at(0.2, 0.64), at(0.85, 0.64), at(0.85, 0.4), at(0.46, 0.4), at(0.4, 0.18), at(0.16, 0.18))
	c.Line(at(0.85, 0.6), at(0.85, 0.44), kit.Stroke(kit.White, 0.1).Alpha(alpha))
}
