package coop

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/systems"
)

// Skill is an index into skills.
type Skill uint8

const (
	noSkill Skill = iota
	slash
	lance
	meteor
)

var skills = [...]struct {
	castTime, cooldown float32
	stride             float32 // the share of its speed that the caster keeps
	reach, radius      float32
	damage             int
}{
	noSkill: {stride: 1},
	slash:   {castTime: 0.12, cooldown: 0.25, stride: 0.9, reach: 0.9, radius: 1.4, damage: 2},
	lance:   {castTime: 0.4, cooldown: 2, stride: 0.5, reach: 11, radius: 0.5, damage: 4},
	meteor:  {castTime: 0.8, cooldown: 6, stride: 0.3, reach: 9, radius: 3, damage: 8},
}

// A hitbox hurts while it is younger than hurtsFor, and then only glows.
const hurtsFor, glowsFor = 0.1, 0.4

// Hitbox is all that lies within its skill's radius of a line.
type Hitbox struct {
	Skill    Skill `net:"enum=4"`
	From, To vec   `net:"min=-32,max=32,step=1/32"`
}

// blastData is a hitbox's life on one screen.
type blastData struct {
	Age    float32
	Struck []donburi.Entity
	heard  bool
}

// Wound is a hit on a foe.
type Wound struct{ Damage int }

// hitboxOf returns where a skill would land.
func hitboxOf(skill Skill, caster, aim vec) Hitbox {
	toward, reach := aim.Sub(caster), skills[skill].reach
	if skill == meteor {
		at := caster.Add(toward.Limit(reach))
		return Hitbox{skill, at, at}
	}
	return Hitbox{skill, caster.Add(toward.Unit().Scale(0.6)), caster.Add(toward.Unit().Scale(reach))}
}

func (h Hitbox) touches(center vec, radius float32) bool {
	line := h.To.Sub(h.From)
	along := min(max(center.Sub(h.From).Dot(line.Unit()), 0), line.Len())
	return distance(center, h.From.Add(line.Unit().Scale(along))) < skills[h.Skill].radius+radius
}

// cast makes a hitbox once a skill's cast time is over.
func cast(t *ecs.Tick) {
	for e := range t.Each(pose, will, vitals) {
		w, v := will.Get(e), vitals.Get(e)
		for i, left := range v.Cooldown {
			v.Cooldown[i] = max(left-t.Seconds(), 0)
		}
		if v.Casting == noSkill {
			if v.Cooldown[w.Skill] == 0 {
				v.Casting, v.CastFor, w.Skill = w.Skill, 0, noSkill
			}
		} else if v.CastFor += t.Seconds(); v.CastFor >= skills[v.Casting].castTime {
			box := hitboxOf(v.Casting, pose.Get(e).Pos, w.Aim)
			v.Casting, v.Cooldown[box.Skill] = noSkill, skills[box.Skill].cooldown
			hitbox.SetValue(t.Spawn(spell), box)
		}
	}
}

// strike wounds each foe that one of this player's hitboxes touches, once.
func strike(t *ecs.Tick) {
	for e := range t.All(hitbox, blast) {
		box, b := *hitbox.Get(e), blast.Get(e)
		if ecs.IsMine(e) && b.Age < hurtsFor {
			for f := range t.All(spot, mind) {
				at, m := spot.Get(f).Pos, mind.Get(f)
				if m.alive() && box.touches(at, breeds[m.Breed].radius) && !slices.Contains(b.Struck, f.Entity()) {
					b.Struck = append(b.Struck, f.Entity())
					_ = wounds.Claim(t, f, Wound{skills[box.Skill].damage}) // it fails only once the game is over
				}
			}
		}
		if b.Age += t.Seconds(); ecs.IsMine(e) && b.Age > glowsFor {
			t.Despawn(e)
		}
	}
}

// score is a wound on the server.
func score(t *ecs.Tick, hit systems.Hit[Wound]) bool {
	if !hit.Target.HasComponent(mind) {
		return false
	}
	for e := range t.All(badge) {
		if ecs.Owner(e) == hit.From {
			badge.Get(e).Hits++
		}
	}
	if mind.Get(hit.Target).wound(hit.Value.Damage) {
		siege.Get(t.World()).Slain++
	}
	return true
}

// bleed is a wound on a screen.
func bleed(_ *ecs.Tick, hit systems.Hit[Wound]) { mind.Get(hit.Target).wound(hit.Value.Damage) }
