package pong

import (
	"math"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
)

// The court's dimensions, as positions of the ball's centre.
const (
	wallY            = 8.5
	paddleFaceX      = 14   // where the ball meets a paddle
	goalX            = 15.5 // where a missed ball stops
	paddleHalfLength = 1.9  // from a paddle's middle to its tip

	ballRadius = 0.3
)

// Speeds are per second.
const (
	paddleSpeed    = 15
	serveSpeed     = 14
	topSpeed       = 28
	minSpeedX      = 12   // after a bounce off a wall
	bounceSpeedup  = 1.06 // the factor at each bounce off a paddle
	maxBounceAngle = 1.05 // radians, off a paddle's tip
)

// moveBall moves the ball, and bounces it off the walls.
func moveBall(b *Ball, seconds float32) {
	if b.Wait > 0 {
		b.Wait--
		return
	}
	if b.inGoal() {
		return
	}
	b.Pos = b.Pos.Add(b.Vel.Scale(seconds))
	if abs(b.Pos.Y) > wallY {
		b.Pos.Y = sign(b.Pos.Y)*2*wallY - b.Pos.Y
		b.Vel = vec{X: sign(b.Vel.X) * max(abs(b.Vel.X), minSpeedX), Y: -b.Vel.Y}
	}
}

func (b Ball) inGoal() bool { return abs(b.Pos.X) >= goalX }

// movePaddle moves a paddle, as far as the walls.
func movePaddle(p *Paddle, seconds float32) {
	p.Y = clamp(p.Y+p.Vel*seconds, wallY+ballRadius-paddleHalfLength)
}

// sideSign is -1 for the left paddle and 1 for the right.
func (p Paddle) sideSign() float32 { return 2*float32(p.Side) - 1 }

func steerPaddles(t *ecs.Tick) {
	for e := range t.Each(paddle, keys) {
		paddle.Get(e).Vel = keys.Get(e).Move * paddleSpeed
	}
}

// bounceOffPaddles sends back a ball that has just reached a paddle: straight from its middle, steeply from its tips.
func bounceOffPaddles(t *ecs.Tick) {
	for e := range t.Each(ball) {
		b := ball.Get(e)
		for other := range t.All(paddle) {
			p := paddle.Get(other)
			past, offset := b.Pos.X*p.sideSign()-paddleFaceX, (b.Pos.Y-p.Y)/(paddleHalfLength+ballRadius)
			if past >= 0 && past < b.Vel.X*p.sideSign()*t.Seconds() && abs(offset) <= 1 {
				b.Vel = components.Heading(offset * maxBounceAngle).Scale(min(b.Vel.Len()*bounceSpeedup, topSpeed))
				b.Vel.X *= -p.sideSign()
			}
		}
	}
}

func abs(x float32) float32  { return max(x, -x) }
func sign(x float32) float32 { return float32(math.Copysign(1, float64(x))) }

// clamp keeps x between -limit and limit.
func clamp(x, limit float32) float32 { return max(-limit, min(x, limit)) }
