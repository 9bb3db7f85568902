package arena

import (
	"math"
	"math/rand/v2"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
)

const (
	botSight    = 12 // about what a person's screen shows
	botRange    = 7  // how far it likes to stay from a foe
	botReaction = second * 2 / 5
	botTurn     = 7.0 / second // radians a tick
)

// A bot has a person's screen and keys, and a person's faults: it is slow to notice, and its hand wanders.
type bot struct {
	client *replication.Client
	random *rand.Rand
	route  route

	last, planAt, keysAt, noticed int64
	foe                           donburi.Entity
	errand                        bool    // it is after health, and will not stop to fight
	strafe, slip                  float32 // which way it circles a foe, and how far off it aims
	was                           vec     // where it last planned
}

func newBot(c *replication.Client, seed uint64) func() {
	b := &bot{client: c, random: rand.New(rand.NewPCG(seed, 0))}
	return b.frame
}

func (b *bot) frame() {
	me, ok := b.client.Mine(player)
	now, before := b.client.Tick(), b.last
	if b.last = now; !ok || now <= before || body.Get(me).Dead {
		return
	}
	pos, k := body.Get(me).Pos, keys.Get(me)
	if now >= b.planAt {
		b.plan(me)
	}
	way := b.route.from(pos)
	facing := way.Angle()
	k.Rifle = false

	foe := b.spot(me)
	if foe != nil {
		to := body.Get(foe).Pos.Sub(pos)
		facing = to.Angle() + b.slip
		ready := now > b.noticed+botReaction && abs(turn(aim.Get(me).Angle, facing)) < 0.15
		k.Rifle, k.Rocket = ready, ready && to.Len() > blastRadius+1 && b.random.IntN(2*second) == 0
		if ahead := to.Unit(); !b.errand {
			way = ahead.Scale((to.Len() - botRange) / 3).Add(kit.V(-ahead.Y, ahead.X).Scale(b.strafe))
		}
	}
	if most := botTurn * float32(now-before); foe != nil || way != (vec{}) {
		aim.Get(me).Angle = turn(0, aim.Get(me).Angle+min(max(turn(aim.Get(me).Angle, facing), -most), most))
	}
	if now >= b.keysAt {
		k.Move, b.keysAt = arrows(way), now+second/10
		for d := range ecs.All(me.World, door) {
			k.Use = k.Use || door.Get(d).Gap == 0 && distance(pos, door.Get(d).Pos) < doorReach-1
		}
	}
}

// plan picks the most tempting thing to go for, and gets a stuck bot loose.
func (b *bot) plan(me *donburi.Entry) {
	pos, now := body.Get(me).Pos, b.client.Tick()
	goal, least := spawnPoints[b.random.IntN(len(spawnPoints))], float32(math.MaxFloat32)
	consider := func(p vec, reluctance float32, errand bool) {
		if cost := distance(pos, p) * reluctance; cost < least {
			goal, least, b.errand = p, cost, errand
		}
	}
	for e := range ecs.All(me.World, player) {
		if other := body.Get(e); e != me && !other.Dead {
			consider(other.Pos, 1, false)
		}
	}
	for e := range ecs.All(me.World, pickup) {
		switch p := pickup.Get(e); {
		case now < p.BackAt:
		case p.Heals && health.Get(me).Current < fullHealth/2:
			consider(p.Pos, 0.4, true)
		case !p.Heals && guns.Get(me).Rockets <= firstRockets:
			consider(p.Pos, 0.8, false)
		}
	}
	b.route.lead(goal)
	if distance(pos, b.was) < 0.5 {
		keys.Get(me).Move, b.keysAt = arrows(components.Heading(b.random.Float32()*2*math.Pi)), now+second/3
	}
	b.strafe, b.slip = float32(b.random.IntN(2)*2-1), float32(b.random.NormFloat64())*0.11
	b.was, b.planAt = pos, now+second/3+b.random.Int64N(second/2)
}

// spot returns the nearest foe in sight, or nil. It favours the one that it is fighting.
func (b *bot) spot(me *donburi.Entry) (foe *donburi.Entry) {
	pos, least := body.Get(me).Pos, float32(botSight)
	for e := range ecs.All(me.World, player) {
		other := body.Get(e)
		d := distance(pos, other.Pos)
		if e.Entity() == b.foe && d < botSight {
			d /= 2
		}
		if e != me && !other.Dead && d < least && inSight(ecs.All(me.World, door), pos, other.Pos) {
			foe, least = e, d
		}
	}
	if foe == nil {
		b.foe = donburi.Null
	} else if foe.Entity() != b.foe {
		b.foe, b.noticed = foe.Entity(), b.client.Tick()
	}
	return foe
}

// arrows returns the nearest of a keyboard's eight directions.
func arrows(way vec) vec {
	way = way.Unit().Scale(1.3)
	return kit.V(float32(math.Round(float64(way.X))), float32(math.Round(float64(way.Y))))
}

// turn returns the shorter way from one angle to another.
func turn(from, to float32) float32 { return float32(math.Remainder(float64(to-from), 2*math.Pi)) }

func abs(x float32) float32 { return max(x, -x) }
