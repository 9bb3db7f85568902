package coop

import (
	"fmt"
	"math"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
)

const (
	killsPerWave  = 80
	firstWaveSize = 32
	maxWaveSize   = 60
	enemySpacing  = 0.2
	// corpseSeconds is how long a dead enemy stays, so that a hit which is still on its way counts.
	corpseSeconds = 5
	// goldenAngle spreads consecutive spawns evenly around the field.
	goldenAngle = 2.399963
)

// Siege is the progress of the game: how many enemies have been killed, and how many spawned.
type Siege struct {
	Slain   int
	spawned int
}

func (s *Siege) wave() int { return 1 + s.Slain/killsPerWave }

func (s *Siege) progress() string { return fmt.Sprintf("wave %d, %d slain", s.wave(), s.Slain) }

// spawnEnemies replaces the dead, with more and heavier enemies in each wave.
func spawnEnemies(t *ecs.Tick) {
	s, living := siege.Get(t.World()), 0
	for e := range t.Each(mind) {
		if mind.Get(e).alive() {
			living++
		}
	}
	for range min(firstWaveSize+4*(s.wave()-1), maxWaveSize) - living {
		breed := imp
		s.spawned++
		if s.spawned%max(14-s.wave(), 7) == 0 {
			breed = brute
		} else if s.spawned%max(9-s.wave(), 5) == 0 {
			breed = hexer
		}
		angle := float32(math.Mod(float64(s.spawned)*goldenAngle, 2*math.Pi))
		e := t.Spawn(enemy)
		spot.Get(e).Pos = components.Heading(angle).Scale(fieldRadius + 1 + float32(s.spawned%8))
		mind.SetValue(e, Mind{Breed: breed, Health: breeds[breed].health})
	}
}

// moveEnemies walks each enemy to well within reach of its target, and keeps it apart from the others.
func moveEnemies(t *ecs.Tick) {
	crowd := make([]components.Circle, 0, maxWaveSize)
	for e := range t.All(spot, mind) {
		if m := mind.Get(e); m.alive() {
			crowd = append(crowd, components.Circle{Center: spot.Get(e).Pos, Radius: breeds[m.Breed].radius + enemySpacing})
		}
	}
	for e := range t.Each(spot, mind) {
		s, m := spot.Get(e), mind.Get(e)
		var steering vec
		if distance(m.target, s.Pos) > 0.6*breeds[m.Breed].reach {
			steering = m.target.Sub(s.Pos).Unit()
		}
		for _, other := range crowd {
			away := s.Pos.Sub(other.Center)
			if overlap := breeds[m.Breed].radius + other.Radius - away.Len(); overlap > 0 {
				steering = steering.Add(away.Unit().Scale(3 * overlap))
			}
		}
		s.Pos = s.Pos.Add(steering.Limit(1).Scale(enemySpeed(e) * t.Seconds()))
	}
}

func despawnCorpses(t *ecs.Tick) {
	for e := range t.Each(mind) {
		if m := mind.Get(e); !m.alive() && m.Time > corpseSeconds {
			t.Despawn(e)
		}
	}
}
