package coop

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
)

// hitLog counts the hits that landed on the players' screens, by player and by enemy.
type hitLog struct {
	hits   map[ecs.PeerID]int
	damage map[ecs.NetID]int
}

func (l hitLog) track(t *testing.T, player *netsim.Player) {
	entered := map[donburi.Entity]int{}
	player.Draw = func() {
		for e := range ecs.All(player.World(), spell) {
			for _, struck := range blast.Get(e).Struck[entered[e.Entity()]:] {
				require.NotContains(t, blast.Get(e).Struck[:entered[e.Entity()]], struck, "a hitbox strikes a foe once")
				target, _ := ecs.Entry(player.World(), struck)
				entered[e.Entity()]++
				l.hits[player.ID()]++
				l.damage[ecs.ID(target)] += skills[hitbox.Get(e).Skill].damage
			}
		}
	}
}

func TestNoHitIsLostOrCountedTwice(t *testing.T) {
	for name, trouble := range map[string]func(match){
		"loss":    func(match) {},
		"outages": func(p match) { p.Players[1+p.Elapsed()/time.Second%3].Conn.Outage(2 * time.Second) },
		"copies and disorder": func(p match) {
			p.Network.SetConditions(netsim.Conditions{RTT: targetNetwork.RTT, Loss: 0.2, Duplicate: 0.2, Reorder: 0.2})
		},
	} {
		t.Run(name, func(t *testing.T) {
			p, l := newBotMatch(t, 1), hitLog{map[ecs.PeerID]int{}, map[ecs.NetID]int{}}
			for _, player := range p.Players {
				l.track(t, player)
			}
			taken := map[ecs.NetID]int{}
			count := func() {
				for id, e := range enemiesIn(p.Server.World()) {
					if m := mind.Get(e); m.Health != breeds[m.Breed].health {
						taken[id] = breeds[m.Breed].health - m.Health
					}
				}
			}
			for range max(testDuration(16*time.Second)/(4*time.Second), 2) {
				p.watch(4*time.Second, count)
				trouble(p)
			}
			p.stopBots()
			count()

			require.Greater(t, len(l.damage), 10)
			assert.Equal(t, l.damage, taken)
			for e := range ecs.All(p.Server.World(), hero) {
				assert.Equal(t, l.hits[ecs.Owner(e)], badge.Get(e).Hits)
			}
			p.assertSameHealth()
			p.Converge()
		})
	}
}

func (p match) assertSameHealth() {
	truth := enemiesIn(p.Server.World())
	for _, player := range p.Players {
		for id, e := range enemiesIn(player.World()) {
			if original, ok := truth[id]; ok {
				assert.Equal(p.t, mind.Get(original).Health, mind.Get(e).Health, "foe %d on the screen of player %d", id, player.ID())
			}
		}
	}
}

// The shooter is trusted, so a hit can look like a miss to another player.
func TestOnlookersSeeSomeMissesThatHurt(t *testing.T) {
	type touch struct{ spell, foe ecs.NetID }
	p := newBotMatch(t, 1)
	onlooker, landed, seen := p.Players[1], map[touch]bool{}, map[touch]bool{}
	for _, shooter := range p.Players[2:] {
		shooter.Draw = func() {
			for e := range ecs.All(shooter.World(), spell) {
				for _, struck := range blast.Get(e).Struck {
					if target, ok := ecs.Entry(shooter.World(), struck); ok && ecs.ID(e) != 0 {
						landed[touch{ecs.ID(e), ecs.ID(target)}] = true
					}
				}
			}
		}
	}
	onlooker.Draw = func() {
		for e := range ecs.All(onlooker.World(), spell) {
			for f := range ecs.All(onlooker.World(), enemy) {
				if blast.Get(e).Age <= damageSeconds && hitbox.Get(e).touches(spot.Get(f).Pos, breeds[mind.Get(f).Breed].radius) {
					seen[touch{ecs.ID(e), ecs.ID(f)}] = true
				}
			}
		}
	}
	p.Run(testDuration(time.Minute))
	p.stopBots()

	misses := 0
	for hit := range landed {
		if !seen[hit] {
			misses++
		}
	}
	t.Logf("%d of %d hits by other guests looked like misses: %.0f%%", misses, len(landed), 100*float64(misses)/float64(len(landed)))
	assert.Less(t, misses, len(landed)/4)
}

func TestAPlayerWhoJoinsMidFightCountsEachWoundOnce(t *testing.T) {
	p := newMatch(t, 2)
	for range 3 {
		p.addBot(p.Join(nil))
	}
	p.Run(6 * time.Second)
	for range testDuration(6*time.Second) / (300 * time.Millisecond) {
		p.Join(nil)
		p.Run(300 * time.Millisecond)
	}
	p.stopBots()
	p.assertSameHealth()
}

func TestASkillReachesOthersAsAHitboxOnceItIsCast(t *testing.T) {
	p := newMatch(t, 3)
	caster, friend := p.Join(nil), p.Join(nil)
	me := p.heroOf(caster)
	p.heroOf(friend)
	spellsOf := func(player *netsim.Player) []*donburi.Entry { return slices.Collect(ecs.All(player.World(), spell)) }

	for skill := slash; skill <= meteor; skill++ {
		will.SetValue(me, willData{Aim: kit.V(5, -3), Skill: skill})
		began := p.Elapsed()
		p.Until(func() bool { return len(spellsOf(caster))+len(spellsOf(friend)) > 0 })
		assert.InDelta(t, skills[skill].castTime, (p.Elapsed() - began).Seconds(), 0.06)
		require.Len(t, spellsOf(caster), 1)
		cast := *hitbox.Get(spellsOf(caster)[0])

		p.Until(func() bool { return len(spellsOf(friend)) == 1 })
		seen := hitbox.Get(spellsOf(friend)[0])
		assert.Equal(t, skill, seen.Skill)
		assert.Less(t, distance(cast.From, seen.From)+distance(cast.To, seen.To), float32(1.0/16))
		p.Until(func() bool { return len(spellsOf(caster))+len(spellsOf(friend)) == 0 })
	}
}

func TestAHeroIsHurtOnlyByWhatHitsItOnItsOwnScreen(t *testing.T) {
	p := newBotMatch(t, 4)
	player := p.Players[1]
	me := p.heroOf(player)
	health, hurts := float32(fullHealth), 0
	player.Draw = func() {
		var due float32
		killed := false // an enemy may strike in the tick in which it dies
		for _, e := range enemiesIn(player.World()) {
			killed = killed || mind.Get(e).justEntered(dead)
			if m := mind.Get(e); m.justEntered(recovering) && distance(m.Mark, pose.Get(me).Pos) < breeds[m.Breed].splash {
				due += breeds[m.Breed].damage
			}
		}
		if v := vitals.Get(me); v.Shield == 0 && !killed {
			require.InDelta(t, health-due, v.Health, 1, "a frame heals less than 1")
			if due > 0 {
				hurts++
			}
		}
		health = vitals.Get(me).Health
	}
	p.Run(15 * time.Second)
	assert.Positive(t, hurts)

	onServer, _ := p.Server.Entry(ecs.ID(me))
	onFriend, _ := p.Players[0].Entry(ecs.ID(me))
	for _, e := range []*donburi.Entry{onServer, onFriend} {
		assert.False(t, e.HasComponent(vitals) || e.HasComponent(will), "health and aim stay local")
	}
}

func TestAFallenHeroRisesAtTheLantern(t *testing.T) {
	p := newMatch(t, 5)
	player := p.Join(nil)
	me := p.heroOf(player)
	will.Get(me).Move = kit.V(1, 0)
	p.Until(func() bool { return vitals.Get(me).Health <= 0 })
	assert.InDelta(t, fieldRadius-heroRadius, pose.Get(me).Pos.Len(), 0.01)

	will.Get(me).Move = vec{}
	p.Run(time.Second)
	onServer, _ := p.Server.Entry(ecs.ID(me))
	assert.Less(t, distance(spawnPoint(player.ID()), pose.Get(onServer).Pos), float32(0.05))
	assert.EqualValues(t, fullHealth, vitals.Get(me).Health)
}
