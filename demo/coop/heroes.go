package coop

import (
	"math"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/systems"
)

// Lengths are in metres from the lantern, and times in seconds.
const (
	fieldRadius   = 16
	lightRadius   = 3.5 // within it a hero heals
	heroRadius    = 0.45
	heroSpeed     = 6
	fullHealth    = 100
	healingRate   = 12  // health a second
	respawnShield = 2.5 // for how long a respawned hero cannot be hurt
	infinity      = 1e6 // more than any distance or time in the game
)

// Pose is a hero's position and facing. It is all that its player sends of the hero.
type Pose struct {
	Pos    vec     `net:"min=-32,max=32,step=1/32"`
	Facing float32 `net:"angle,bits=5"`
}

// Badge is a hero's line on the scoreboard, which the server keeps.
type Badge struct {
	Name string
	Hits int
}

// willData is a player's controls: where it moves and aims, and the skill to cast next. It stays on that player's client.
type willData struct {
	Move, Aim vec
	Skill     Skill
}

// vitalsData is a hero's health and casting state. It stays on its player's client. All but Health and Casting are in seconds.
type vitalsData struct {
	Health, Shield, SinceHurt float32
	Casting                   Skill
	CastFor                   float32
	Cooldown                  [len(skills)]float32
}

// spawnPoint is where a player's hero spawns and respawns, beside the lantern.
func spawnPoint(player ecs.PeerID) vec {
	return components.Heading(float32(player%4)*math.Pi/2 + math.Pi/4).Scale(1.8)
}

// carryHero lets a player keep its place, controls, health and cooldowns when the game changes hosts.
func carryHero(from, to *donburi.Entry) {
	pose.SetValue(to, *pose.Get(from))
	will.SetValue(to, *will.Get(from))
	vitals.SetValue(to, *vitals.Get(from))
}

// moveHero moves this player's hero, heals it in the lantern's light, and respawns it when it has died.
func moveHero(t *ecs.Tick) {
	for e := range t.Each(pose, will, vitals) {
		p, w, v := pose.Get(e), will.Get(e), vitals.Get(e)
		step := heroSpeed * skills[v.Casting].speedFactor * t.Seconds()
		p.Pos = p.Pos.Add(w.Move.Limit(1).Scale(step)).Limit(fieldRadius - heroRadius)
		p.Facing = w.Aim.Sub(p.Pos).Angle()

		v.Shield = max(v.Shield-t.Seconds(), 0)
		if v.Health <= 0 {
			p.Pos = spawnPoint(t.Self())
			v.Health = fullHealth
			v.Shield = respawnShield
			v.Casting = noSkill
			systems.Teleport(t, e)
		} else if p.Pos.Len() < lightRadius {
			v.Health = min(v.Health+healingRate*t.Seconds(), fullHealth)
		}
	}
}

// damageHero applies each enemy attack that lands on this player's hero in this frame.
func damageHero(t *ecs.Tick) {
	for e := range t.Each(pose, vitals) {
		v := vitals.Get(e)
		v.SinceHurt += t.Seconds()
		for f := range t.All(mind) {
			m := mind.Get(f)
			breed := breeds[m.Breed]
			if m.justEntered(recovering) && v.Shield == 0 && distance(m.Mark, pose.Get(e).Pos) < breed.splash {
				v.Health -= breed.damage
				v.SinceHurt = 0
			}
		}
	}
}

func distance(a, b vec) float32 { return a.Sub(b).Len() }
