package platformer

import (
	"math/rand/v2"
	"slices"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
)

// A bot keeps to a move for this many ticks, and then until it has landed.
const moveTicks = 8

var moves = []Keys{{Run: -1}, {Run: 1}, {Run: -1, Jump: true}, {Run: 1, Jump: true}, {Jump: true}}

// newBot returns a bot that heads for the nearest coin, pauses now and then, and shoots at what is in its way.
func newBot(c *replication.Client, seed uint64) func() {
	random := rand.New(rand.NewPCG(seed, 0))
	var nextMoveAt int64
	return func() {
		me, ok := c.Mine(body, keys)
		if !ok || !body.Get(me).Grounded || c.Tick() < nextMoveAt {
			return
		}
		b, k := *body.Get(me), Keys{}
		nextMoveAt = c.Tick() + moveTicks
		if random.IntN(3) > 0 {
			var coins []Coin
			for e := range ecs.All(c.World(), coin) {
				coins = append(coins, *coin.Get(e))
			}
			k = firstMoveToCoin(b, slices.DeleteFunc(coins, func(it Coin) bool { return it.From > c.Tick() }), c.Tick())
		}
		for e := range ecs.All(c.World(), body) {
			k.Fire = k.Fire || !ecs.IsMine(e) && b.aimsAt(body.Get(e).Pos)
		}
		for e := range ecs.All(c.World(), monster) {
			k.Fire = k.Fire || monster.Get(e).Down == 0 && b.aimsAt(monster.Get(e).feet())
		}
		keys.SetValue(me, k)
	}
}

func (b Body) aimsAt(feet vec) bool {
	gap := feet.Sub(b.Pos)
	return gap.X*b.facing() > 0 && gap.Len() < 12 && max(gap.Y, -gap.Y) < 1
}

// firstMoveToCoin simulates sequences of moves, breadth first, and returns the first move of the shortest that reaches a coin.
func firstMoveToCoin(from Body, coins []Coin, tick int64) Keys {
	type trial struct {
		Body
		first Keys
	}
	seen := map[[2]int]bool{}
	for trials := []trial{{Body: from}}; len(trials) > 0 && len(coins) > 0; trials = trials[1:] {
		for _, k := range moves {
			next := trials[0]
			if next.first == (Keys{}) {
				next.first = k
			}
			for n := 0; n < moveTicks || !next.Grounded; n++ {
				next.step(k, 1.0/tickRate)
				if slices.ContainsFunc(coins, func(c Coin) bool { return c.canBeTakenBy(next.Body, tick) }) {
					return next.first
				}
			}
			if cell := [2]int{int(next.Pos.X), int(next.Pos.Y)}; !seen[cell] {
				seen[cell] = true
				trials = append(trials, next)
			}
		}
	}
	return Keys{}
}
