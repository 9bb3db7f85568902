package arena

import (
	"math"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/systems"
)

const (
	fullHealth   = 100
	deadFor      = 2 * second
	shieldedFor  = 3 * second / 2
	elbowRoom    = 14
	welcomeFor   = 5 * second // a newcomer's shield
	firstRockets = 2
	mostRockets  = 5
	pickupReach  = 1.2
	pickupAway   = 12 * second
)

func (f Fate) shielded(tick int64) bool { return tick < f.SafeUntil }

func hurt(t *ecs.Tick, victim, attacker *donburi.Entry, points int32, how Sort) {
	b, h := body.Get(victim), health.Get(victim)
	if b.Dead || fate.Get(victim).shielded(t.Number()) {
		return
	}
	if h.Change(-points); h.Alive() {
		announce(t, victim, Effect{What: wounded, By: ecs.Owner(attacker), Points: points})
		return
	}
	b.Dead, b.Vel, fate.Get(victim).BackAt = true, vec{}, t.Number()+deadFor
	if record.Get(victim).Deaths++; attacker != victim {
		record.Get(attacker).Kills++
	}
	announce(t, victim, Effect{What: died, By: ecs.Owner(attacker), Points: points})
	_ = kills.Send(t, ecs.ToAll(), Kill{Killer: mention(attacker), Victim: mention(victim), How: how}) // see announce
}

func respawn(t *ecs.Tick) {
	for e := range t.Each(body, fate) {
		if body.Get(e).Dead && t.Number() >= fate.Get(e).BackAt {
			newcomer, shield := record.Get(e).Deaths == 0, int64(shieldedFor)
			if newcomer {
				shield = welcomeFor
			}
			body.SetValue(e, Body{Pos: spawnPoint(t, newcomer)})
			health.SetValue(e, components.Health{Current: fullHealth, Max: fullHealth})
			guns.Get(e).Rockets, fate.Get(e).SafeUntil = firstRockets, t.Number()+shield
			systems.Teleport(t, e)
		}
	}
}

// spawnPoint puts a newcomer furthest from the living, and anyone else just out of their sight.
func spawnPoint(t *ecs.Tick, newcomer bool) (best vec) {
	most := float32(-math.MaxFloat32)
	for _, p := range spawnPoints {
		room := float32(4 * halfWidth)
		for e := range t.All(body) {
			if b := body.Get(e); !b.Dead {
				room = min(room, distance(p, b.Pos))
			}
		}
		if !newcomer {
			room = -abs(room - elbowRoom)
		}
		if room > most {
			best, most = p, room
		}
	}
	return best
}

func collect(t *ecs.Tick) {
	for item := range t.Each(pickup) {
		p := pickup.Get(item)
		for e := range t.Each(player) {
			b, h, g := body.Get(e), health.Get(e), guns.Get(e)
			switch {
			case t.Number() < p.BackAt || b.Dead || distance(b.Pos, p.Pos) > pickupReach:
				continue
			case p.Heals && h.Current < h.Max:
				h.Change(fullHealth / 2)
				announce(t, e, Effect{What: healed, At: p.Pos})
			case !p.Heals && g.Rockets < mostRockets:
				g.Rockets = min(g.Rockets+3, mostRockets)
				announce(t, e, Effect{What: armed, At: p.Pos})
			default:
				continue
			}
			p.BackAt = t.Number() + pickupAway
		}
	}
}
