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
	speedFactor        float32 // the share of its speed that the caster keeps
	reach, radius      float32
	damage             int
}{
	noSkill: {speedFactor: 1},
	slash:   {castTime: 0.12, cooldown: 0.25, speedFactor: 0.9, reach: 0.9, radius: 1.4, damage: 2},
	lance:   {castTime: 0.4, cooldown: 2, speedFactor: 0.5, reach: 11, radius: 0.5, damage: 4},
	meteor:  {castTime: 0.8, cooldown: 6, speedFactor: 0.3, reach: 9, radius: 3, damage: 8},
}

// A hitbox deals damage for damageSeconds after its spawn, and is drawn for visibleSeconds.
const damageSeconds, visibleSeconds = 0.1, 0.4

// Hitbox is the area that a cast skill hits: a capsule of the skill's radius around a line.
type Hitbox struct {
	Skill    Skill `net:"enum=4"`
	From, To vec   `net:"min=-32,max=32,step=1/32"`
}

// blastData is a hitbox's local state on one client: its age in seconds, and the enemies that it has hit.
type blastData struct {
	Age         float32
	Struck      []donburi.Entity
	soundPlayed bool
}

// Wound is a hit on an enemy.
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

// castSkills starts the skill that the player asks for, and spawns its hitbox once the cast time is over.
func castSkills(t *ecs.Tick) {
	for e := range t.Each(pose, will, vitals) {
		w, v := will.Get(e), vitals.Get(e)
		for i, left := range v.Cooldown {
			v.Cooldown[i] = max(left-t.Seconds(), 0)
		}
		if v.Casting == noSkill {
			if v.Cooldown[w.Skill] == 0 {
				v.Casting = w.Skill
				v.CastFor = 0
				w.Skill = noSkill
			}
			continue
		}
		v.CastFor += t.Seconds()
		if v.CastFor >= skills[v.Casting].castTime {
			box := hitboxOf(v.Casting, pose.Get(e).Pos, w.Aim)
			v.Casting = noSkill
			v.Cooldown[box.Skill] = skills[box.Skill].cooldown
			hitbox.SetValue(t.Spawn(spell), box)
		}
	}
}

// updateHitboxes claims one hit on each enemy that a hitbox of this player's touches. It also ages
// all hitboxes, and despawns this player's old ones.
func updateHitboxes(t *ecs.Tick) {
	for e := range t.All(hitbox, blast) {
		box, b := *hitbox.Get(e), blast.Get(e)
		if ecs.IsMine(e) && b.Age < damageSeconds {
			for f := range t.All(spot, mind) {
				at, m := spot.Get(f).Pos, mind.Get(f)
				if m.alive() && box.touches(at, breeds[m.Breed].radius) && !slices.Contains(b.Struck, f.Entity()) {
					b.Struck = append(b.Struck, f.Entity())
					_ = wounds.Claim(t, f, Wound{skills[box.Skill].damage}) // it fails only once the game is over
				}
			}
		}
		b.Age += t.Seconds()
		if ecs.IsMine(e) && b.Age > visibleSeconds {
			t.Despawn(e)
		}
	}
}

// applyHitOnServer accepts any hit on an enemy, credits its player, and counts the kill.
func applyHitOnServer(t *ecs.Tick, hit systems.Hit[Wound]) bool {
	if !hit.Target.HasComponent(mind) {
		return false
	}
	for e := range t.All(badge) {
		if ecs.Owner(e) == hit.From {
			badge.Get(e).Hits++
		}
	}
	if mind.Get(hit.Target).takeDamage(hit.Value.Damage) {
		siege.Get(t.World()).Slain++
	}
	return true
}

// applyHitOnClient damages this client's copy of the enemy.
func applyHitOnClient(_ *ecs.Tick, hit systems.Hit[Wound]) {
	mind.Get(hit.Target).takeDamage(hit.Value.Damage)
}
