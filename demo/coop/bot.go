package coop

import (
	"math"
	"math/rand/v2"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
)

// newBot returns a bot that patrols, hunts now and then, dodges most attacks, and goes back to the lantern to heal.
func newBot(c *replication.Client, seed uint64) func() {
	random := rand.New(rand.NewPCG(seed, 0))
	goal := components.Heading(random.Float32() * 2 * math.Pi).Scale(5)
	return func() {
		me, ok := c.Mine(hero)
		if !ok {
			return
		}
		at, v := pose.Get(me).Pos, vitals.Get(me)
		switch random.IntN(180) {
		case 0:
			goal = components.Heading(random.Float32() * 2 * math.Pi).Scale(4 + 5*random.Float32())
		case 1, 2:
			goal = will.Get(me).Aim.Limit(10)
		}
		if v.Health < fullHealth/2 {
			goal = spawnPoint(c.ID())
		}

		w, nearest := willData{Move: goal.Sub(at).Limit(0.7)}, float32(infinity)
		for e := range ecs.All(c.World(), enemy) {
			m, there := mind.Get(e), spot.Get(e).Pos
			if d := distance(at, there); m.alive() && d < nearest {
				w.Aim, nearest = there, d
			}
			if m.State == windingUp && m.Time > 0.3 && distance(at, m.Mark) < breeds[m.Breed].splash+0.2 {
				w.Move = w.Move.Add(at.Sub(there).Unit())
			}
		}
		if skill := Skill(random.IntN(len(skills))); nearest < skills[skill].reach+1 && random.IntN(8) == 0 {
			w.Skill = skill
		}
		will.SetValue(me, w)
	}
}
