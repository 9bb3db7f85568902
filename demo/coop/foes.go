package coop

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
)

// Breed is an index into breeds.
type Breed uint8

const (
	imp Breed = iota
	hexer
	brute
)

var breeds = [...]struct {
	health           int
	radius, speed    float32
	reach, splash    float32 // from how far it attacks, and the radius of its blow
	windUp, recovery float32
	damage           float32
}{
	imp:   {health: 4, radius: 0.35, speed: 3, reach: 1.5, splash: 0.8, windUp: 0.45, recovery: 0.7, damage: 7},
	hexer: {health: 6, radius: 0.45, speed: 2, reach: 6.5, splash: 1.2, windUp: 1, recovery: 1.6, damage: 12},
	brute: {health: 20, radius: 0.8, speed: 1.5, reach: 2.4, splash: 2, windUp: 0.9, recovery: 1.1, damage: 25},
}

// teleportGap is how far behind a foe must be shown to jump, rather than to hurry.
const teleportGap = 4

// State is what a foe is doing.
type State uint8

const (
	stalking State = iota
	windingUp
	recovering
	dead
)

// Spot is all that the server keeps sending of a foe.
type Spot struct {
	Pos vec `net:"min=-32,max=32,step=1/32"`
}

// Mind is a foe's state machine. The server and each client run their own.
type Mind struct {
	Breed  Breed `net:"enum=3"`
	Health int
	State  State   `net:"enum=4"`
	Time   float32 `net:"step=1/16"` // in this state
	Mark   vec     `net:"step=1/32"` // where its blow comes down

	prey  vec     // where the nearest hero is
	flash float32 // how long it still shows its last wound
}

func (m *Mind) alive() bool         { return m.State != dead }
func (m *Mind) enter(s State)       { m.State, m.Time = s, 0 }
func (m *Mind) begins(s State) bool { return m.State == s && m.Time == 0 }

func (m *Mind) wound(damage int) (slain bool) {
	m.Health, m.flash = m.Health-damage, flashFor
	if slain = m.alive() && m.Health <= 0; slain {
		m.enter(dead)
	}
	return slain
}

const flashFor = 0.15

// pace is how fast a foe moves in its present state.
func pace(e *donburi.Entry) float32 {
	m := mind.Get(e)
	return breeds[m.Breed].speed * [...]float32{stalking: 1, windingUp: 0.5, recovering: 0, dead: 0}[m.State]
}

// scheme runs the state machines. Only time ends an attack, so a side that began one alone gets out of it alone.
func scheme(t *ecs.Tick) {
	for e := range t.Each(spot, mind) {
		at, m := spot.Get(e).Pos, mind.Get(e)
		breed, gap := breeds[m.Breed], float32(forever)
		m.Time, m.flash, m.prey = m.Time+t.Seconds(), max(m.flash-t.Seconds(), 0), at
		for h := range t.All(pose) {
			if d := distance(at, pose.Get(h).Pos); d < gap {
				m.prey, gap = pose.Get(h).Pos, d
			}
		}
		switch {
		case m.State == stalking && gap < breed.reach:
			m.enter(windingUp)
			m.Mark = m.prey
		case m.State == windingUp && m.Time >= breed.windUp:
			m.enter(recovering)
		case m.State == recovering && m.Time >= breed.recovery:
			m.enter(stalking)
		}
	}
}
