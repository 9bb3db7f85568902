package coop

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
)

// Breed is a type of enemy, as an index into breeds.
type Breed uint8

const (
	imp Breed = iota
	hexer
	brute
)

var breeds = [...]struct {
	health           int
	radius, speed    float32
	reach, splash    float32 // from how far it attacks, and the radius that its attack hits
	windUp, recovery float32 // seconds before and after an attack lands
	damage           float32
}{
	imp:   {health: 4, radius: 0.35, speed: 3, reach: 1.5, splash: 0.8, windUp: 0.45, recovery: 0.7, damage: 7},
	hexer: {health: 6, radius: 0.45, speed: 2, reach: 6.5, splash: 1.2, windUp: 1, recovery: 1.6, damage: 12},
	brute: {health: 20, radius: 0.8, speed: 1.5, reach: 2.4, splash: 2, windUp: 0.9, recovery: 1.1, damage: 25},
}

// teleportDistance is how far a shown enemy may fall behind the server's before it jumps there, and does not run.
const teleportDistance = 4

// State is what an enemy is doing.
type State uint8

const (
	chasing State = iota
	windingUp
	recovering
	dead
)

// Spot is an enemy's position. It is all that the server sends of an enemy after its spawn.
type Spot struct {
	Pos vec `net:"min=-32,max=32,step=1/32"`
}

// Mind is an enemy's health and state machine. The server and each client run their own.
type Mind struct {
	Breed  Breed `net:"enum=3"`
	Health int
	State  State   `net:"enum=4"`
	Time   float32 `net:"step=1/16"` // seconds in this state
	Mark   vec     `net:"step=1/32"` // where its attack lands

	target vec     // where the nearest hero is
	flash  float32 // seconds left of the flash from its last hit
}

func (m *Mind) alive() bool              { return m.State != dead }
func (m *Mind) enter(s State)            { m.State, m.Time = s, 0 }
func (m *Mind) justEntered(s State) bool { return m.State == s && m.Time == 0 }

// takeDamage reports whether this damage killed the enemy.
func (m *Mind) takeDamage(damage int) bool {
	m.Health -= damage
	m.flash = flashSeconds
	killed := m.alive() && m.Health <= 0
	if killed {
		m.enter(dead)
	}
	return killed
}

const flashSeconds = 0.15

// enemySpeed is how fast an enemy moves in its present state, in metres a second.
func enemySpeed(e *donburi.Entry) float32 {
	m := mind.Get(e)
	return breeds[m.Breed].speed * [...]float32{chasing: 1, windingUp: 0.5, recovering: 0, dead: 0}[m.State]
}

// updateEnemyStates runs the enemies' state machines, on the server and on every client. The sides can disagree about
// whether an attack began, so only a timer ends one: no side waits for another.
func updateEnemyStates(t *ecs.Tick) {
	for e := range t.Each(spot, mind) {
		at, m := spot.Get(e).Pos, mind.Get(e)
		breed, nearest := breeds[m.Breed], float32(infinity)
		m.Time += t.Seconds()
		m.flash = max(m.flash-t.Seconds(), 0)
		m.target = at
		for h := range t.All(pose) {
			if d := distance(at, pose.Get(h).Pos); d < nearest {
				m.target, nearest = pose.Get(h).Pos, d
			}
		}
		switch {
		case m.State == chasing && nearest < breed.reach:
			m.enter(windingUp)
			m.Mark = m.target
		case m.State == windingUp && m.Time >= breed.windUp:
			m.enter(recovering)
		case m.State == recovering && m.Time >= breed.recovery:
			m.enter(chasing)
		}
	}
}
