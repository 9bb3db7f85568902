package coop

import (
	"math"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/systems"
)

// Lengths are in metres from the lantern, and times in seconds.
const (
	fieldRadius = 16
	lightRadius = 3.5 // within it a hero heals
	heroRadius  = 0.45
	heroSpeed   = 6
	fullHealth  = 100
	healing     = 12  // a second
	mercy       = 2.5 // for which a risen hero cannot be hurt
	forever     = 1e6
)

// Pose is all that others learn of a hero.
type Pose struct {
	Pos    vec     `net:"min=-32,max=32,step=1/32"`
	Facing float32 `net:"angle,bits=5"`
}

// Badge is what the server says of a hero.
type Badge struct {
	Name string
	Hits int
}

// willData is what a player is asking for.
type willData struct {
	Move, Aim vec
	Skill     Skill
}

// vitalsData is known to the hero's player alone.
type vitalsData struct {
	Health, Shield, SinceHurt float32
	Casting                   Skill
	CastFor                   float32
	Cooldown                  [len(skills)]float32
}

// hearth is where a player's hero enters, and rises after a fall.
func hearth(player ecs.PeerID) vec {
	return components.Heading(float32(player%4)*math.Pi/2 + math.Pi/4).Scale(1.8)
}

func walk(t *ecs.Tick) {
	for e := range t.Each(pose, will, vitals) {
		p, w, v := pose.Get(e), will.Get(e), vitals.Get(e)
		step := heroSpeed * skills[v.Casting].stride * t.Seconds()
		p.Pos = p.Pos.Add(w.Move.Limit(1).Scale(step)).Limit(fieldRadius - heroRadius)
		p.Facing = w.Aim.Sub(p.Pos).Angle()

		v.Shield = max(v.Shield-t.Seconds(), 0)
		if v.Health <= 0 {
			p.Pos, v.Health, v.Shield, v.Casting = hearth(t.Self()), fullHealth, mercy, noSkill
			systems.Teleport(t, e)
		} else if p.Pos.Len() < lightRadius {
			v.Health = min(v.Health+healing*t.Seconds(), fullHealth)
		}
	}
}

// suffer hurts the hero with each blow that comes down on it in this frame.
func suffer(t *ecs.Tick) {
	for e := range t.Each(pose, vitals) {
		v := vitals.Get(e)
		v.SinceHurt += t.Seconds()
		for f := range t.All(mind) {
			m := mind.Get(f)
			breed := breeds[m.Breed]
			if m.begins(recovering) && v.Shield == 0 && distance(m.Mark, pose.Get(e).Pos) < breed.splash {
				v.Health, v.SinceHurt = v.Health-breed.damage, 0
			}
		}
	}
}

func distance(a, b vec) float32 { return a.Sub(b).Len() }
