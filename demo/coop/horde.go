package coop

import (
	"math"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
)

const (
	slainPerWave = 80
	firstHorde   = 32
	largestHorde = 60
	elbowRoom    = 0.2
	// A corpse lies for a while, and a blow that was struck before it fell still counts.
	liesFor = 5
	// goldenAngle spreads any run of newcomers evenly around the field.
	goldenAngle = 2.399963
)

// Siege is how the game stands.
type Siege struct {
	Slain    int
	mustered int
}

func (s *Siege) wave() int { return 1 + s.Slain/slainPerWave }

// muster replaces the slain, with more and heavier foes in each wave.
func muster(t *ecs.Tick) {
	s, living := siege.Get(t.World()), 0
	for e := range t.Each(mind) {
		if mind.Get(e).alive() {
			living++
		}
	}
	for range min(firstHorde+4*(s.wave()-1), largestHorde) - living {
		breed := imp
		if s.mustered++; s.mustered%max(14-s.wave(), 7) == 0 {
			breed = brute
		} else if s.mustered%max(9-s.wave(), 5) == 0 {
			breed = hexer
		}
		angle := float32(math.Mod(float64(s.mustered)*goldenAngle, 2*math.Pi))
		e := t.Spawn(foe)
		spot.Get(e).Pos = components.Heading(angle).Scale(fieldRadius + 1 + float32(s.mustered%8))
		mind.SetValue(e, Mind{Breed: breed, Health: breeds[breed].health})
	}
}

// march walks each foe to well within reach of its prey, and out of the others' way.
func march(t *ecs.Tick) {
	crowd := make([]components.Circle, 0, largestHorde)
	for e := range t.All(spot, mind) {
		if m := mind.Get(e); m.alive() {
			crowd = append(crowd, components.Circle{Center: spot.Get(e).Pos, Radius: breeds[m.Breed].radius + elbowRoom})
		}
	}
	for e := range t.Each(spot, mind) {
		s, m := spot.Get(e), mind.Get(e)
		var urge vec
		if distance(m.prey, s.Pos) > 0.6*breeds[m.Breed].reach {
			urge = m.prey.Sub(s.Pos).Unit()
		}
		for _, other := range crowd {
			away := s.Pos.Sub(other.Center)
			if overlap := breeds[m.Breed].radius + other.Radius - away.Len(); overlap > 0 {
				urge = urge.Add(away.Unit().Scale(3 * overlap))
			}
		}
		s.Pos = s.Pos.Add(urge.Limit(1).Scale(pace(e) * t.Seconds()))
	}
}

func bury(t *ecs.Tick) {
	for e := range t.Each(mind) {
		if m := mind.Get(e); !m.alive() && m.Time > liesFor {
			t.Despawn(e)
		}
	}
}
