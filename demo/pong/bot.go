package pong

import (
	"math/rand/v2"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
)

// newBot returns a bot that moves to where the ball will arrive, with an error that grows with the ball's speed.
func newBot(c *replication.Client, seed uint64) func() {
	random := rand.New(rand.NewPCG(seed, 0))
	var (
		coming   bool
		aimError float32
	)
	return func() {
		me, ok := c.Mine(paddle, keys)
		if !ok {
			return
		}
		p, goal := paddle.Get(me), float32(0)
		for e := range ecs.All(c.World(), ball) {
			b, wasComing := *ball.Get(e), coming
			coming = b.Vel.X*p.sideSign() > 0 && b.Wait == 0 && !b.inGoal()
			if coming && !wasComing {
				aimError = (2*random.Float32() - 1) * (b.Vel.Len() - 4) / 5.5
			}
			if coming {
				goal = arrivalY(b, p.sideSign()) + aimError
			}
		}
		keys.Get(me).Move = 0
		if abs(goal-p.Y) > 0.4 {
			keys.Get(me).Move = sign(goal - p.Y)
		}
	}
}

// arrivalY returns the height at which a ball will reach the end that it is flying toward.
func arrivalY(b Ball, end float32) float32 {
	for b.Pos.X*end < paddleFaceX && !b.inGoal() {
		moveBall(&b, 1.0/tickRate)
	}
	return b.Pos.Y
}
