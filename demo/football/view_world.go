package football

import (
	"math"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/systems"
)

var windscreen = []vec{{X: 0.7, Y: 0.5}, {X: 0.15, Y: 0.65}, {X: 0.15, Y: -0.65}, {X: 0.7, Y: -0.5}}

func drawPitch(c *kit.Canvas) {
	edge := pitchOutline()
	c.Polygon(kit.Fill(kit.Floor), edge...)
	c.Line(kit.V(0, -halfWidth), kit.V(0, halfWidth), kit.Stroke(kit.Grid, 0.25))
	c.Circle(vec{}, 5, kit.Stroke(kit.Grid, 0.25))
	for team, color := range teamColors {
		goal := goalOf(uint8(team))
		back := goal.Add(goal.Unit().Scale(goalDepth))
		facing := goal.Scale(-1).Angle()
		c.Arc(goal, goalHalfWidth+3, facing-math.Pi/2, facing+math.Pi/2, kit.Stroke(kit.Grid, 0.25))
		c.Polygon(kit.Fill(color).Alpha(0.22), rectangle(kit.V(goal.X, -goalHalfWidth), kit.V(back.X, goalHalfWidth))...)
	}
	c.Polygon(kit.Stroke(kit.Edge, 0.25), edge...)
}

// pitchOutline returns the inner edge of the walls, clockwise.
func pitchOutline() (edge []vec) {
	corners := []vec{
		{X: halfLength + goalDepth, Y: goalHalfWidth}, {X: halfLength, Y: goalHalfWidth},
		{X: halfLength, Y: halfWidth - cornerCut}, {X: halfLength - cornerCut, Y: halfWidth},
	}
	for _, q := range quarters {
		for _, p := range corners {
			edge = append(edge, mirror(p, q))
		}
		slices.Reverse(corners)
	}
	return edge
}

// place moves a shape to where a body is, and turns it as that is turned.
func (b Body) place(shape ...vec) (placed []vec) {
	ahead := components.Heading(b.Angle)
	right := kit.V(-ahead.Y, ahead.X)
	for _, p := range shape {
		placed = append(placed, b.Pos.Add(ahead.Scale(p.X)).Add(right.Scale(p.Y)))
	}
	return placed
}

func (v *view) drawCar(c *kit.Canvas, e *donburi.Entry) {
	b, d := body.GetValue(e), driver.GetValue(e)
	color, nameColor := teamColors[d.team()], kit.Gray
	if ecs.IsMine(e) {
		nameColor = kit.Yellow
		c.Polygon(kit.Stroke(kit.Yellow, 0.35).Glow(0.6), b.place(carOutline...)...)
	}
	if flame := (b.Vel.Dot(components.Heading(b.Angle)) - topSpeed) / 3; flame > 0 {
		c.Polygon(kit.Fill(kit.Yellow).Alpha(0.7), b.place(kit.V(-1.5, 0.5), kit.V(-1.5-flame, 0), kit.V(-1.5, -0.5))...)
	}
	c.Polygon(kit.Fill(color), b.place(carOutline...)...)
	c.Polygon(kit.Fill(kit.Dark).Alpha(0.7), b.place(windscreen...)...)
	c.Text(d.Name, b.Pos.Add(kit.V(0, -2.3)), 0.85, kit.Center, kit.Fill(nameColor))
	if c.Ghosts {
		c.Polygon(kit.Ghost(0.1), systems.Confirmed(v.Client, e, body).place(carOutline...)...)
	}
}

func (v *view) drawBall(c *kit.Canvas, e *donburi.Entry) {
	b := body.GetValue(e)
	c.Circle(b.Pos, ballRadius, kit.Fill(kit.White).Glow(0.8))
	for _, spot := range b.place(kit.V(0.6, 0), kit.V(-0.3, 0.52), kit.V(-0.3, -0.52)) {
		c.Circle(spot, 0.24, kit.Fill(kit.Wall))
	}
	if c.Ghosts {
		c.Circle(systems.Confirmed(v.Client, e, body).Pos, ballRadius, kit.Ghost(0.1))
	}
}
