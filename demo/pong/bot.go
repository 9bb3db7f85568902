package pong

import (
	"math/rand/v2"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
)

// newBot goes to where the ball will arrive, give or take an error that grows with the ball's speed.
func newBot(c *replication.Client, seed uint64) func() {
	dice := rand.New(rand.NewPCG(seed, 0))
	var (
		coming bool
		slip   float32
	)
	return func() {
		me, ok := c.Mine(paddle, keys)
		if !ok {
			return
		}
		p, goal := paddle.Get(me), float32(0)
		for e := range ecs.All(c.World(), ball) {
			b, was := *ball.Get(e), coming
			if coming = b.Vel.X*p.end() > 0 && b.Wait == 0 && !b.out(); coming && !was {
				slip = (2*dice.Float32() - 1) * (b.Vel.Len() - 4) / 5.5
			}
			if coming {
				goal = arrival(b, p.end()) + slip
			}
		}
		keys.Get(me).Move = 0
		if abs(goal-p.Y) > 0.4 {
			keys.Get(me).Move = sign(goal - p.Y)
		}
	}
}

// arrival returns the height at which a ball will reach the end that it is flying toward.
func arrival(b Ball, end float32) float32 {
	for b.Pos.X*end < faceX && !b.out() {
		fly(&b, 1.0/tickRate)
	}
	return b.Pos.Y
}
