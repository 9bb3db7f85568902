package pong

import (
	"math"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
)

// The court, as the ball's centre meets it.
const (
	wallY = 8.5
	faceX = 14   // of a paddle
	goalX = 15.5 // where a missed ball comes to lie
	reach = 1.9  // from a paddle's middle to its tip

	radius = 0.3
)

// Speeds are per second.
const (
	paddleSpeed = 15
	serveSpeed  = 14
	topSpeed    = 28
	leastAcross = 12   // a wall sends the ball on no slower than this toward a goal
	rally       = 1.06 // what a paddle multiplies the speed by
	steepest    = 1.05 // radians, off a paddle's tip
)

// fly moves the ball, and bounces it off the walls.
func fly(b *Ball, seconds float32) {
	if b.Wait > 0 {
		b.Wait--
		return
	}
	if b.out() {
		return
	}
	b.Pos = b.Pos.Add(b.Vel.Scale(seconds))
	if abs(b.Pos.Y) > wallY {
		b.Pos.Y = sign(b.Pos.Y)*2*wallY - b.Pos.Y
		b.Vel = vec{X: sign(b.Vel.X) * max(abs(b.Vel.X), leastAcross), Y: -b.Vel.Y}
	}
}

func (b Ball) out() bool { return abs(b.Pos.X) >= goalX }

// slide moves a paddle, as far as the walls.
func slide(p *Paddle, seconds float32) { p.Y = within(p.Y+p.Vel*seconds, wallY+radius-reach) }

// end is -1 for the left paddle and 1 for the right.
func (p Paddle) end() float32 { return 2*float32(p.Side) - 1 }

func steer(t *ecs.Tick) {
	for e := range t.Each(paddle, keys) {
		paddle.Get(e).Vel = keys.Get(e).Move * paddleSpeed
	}
}

// rebound returns a ball that has just reached a paddle: straight from its middle, steeply from its tips.
func rebound(t *ecs.Tick) {
	for e := range t.Each(ball) {
		b := ball.Get(e)
		for other := range t.All(paddle) {
			p := paddle.Get(other)
			past, off := b.Pos.X*p.end()-faceX, (b.Pos.Y-p.Y)/(reach+radius)
			if past >= 0 && past < b.Vel.X*p.end()*t.Seconds() && abs(off) <= 1 {
				b.Vel = components.Heading(off * steepest).Scale(min(b.Vel.Len()*rally, topSpeed))
				b.Vel.X *= -p.end()
			}
		}
	}
}

func abs(x float32) float32           { return max(x, -x) }
func sign(x float32) float32          { return float32(math.Copysign(1, float64(x))) }
func within(x, limit float32) float32 { return max(-limit, min(x, limit)) }
