package arena3d

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/demo/internal/shooter"
	"github.com/oyako-net/oyako/ecs"
)

// Spot is a point in steps of a sixteenth of a metre. A message has no tags of precision, and floats would take twice the bytes.
type Spot [3]int16

const spotsInAMetre = 16

func spotOf(p vec) Spot {
	p = p.Scale(spotsInAMetre)
	return Spot{int16(p.X), int16(p.Y), int16(p.Z)}
}

func (s Spot) vec() vec {
	return vec{X: float32(s[0]), Y: float32(s[1]), Z: float32(s[2])}.Scale(1.0 / spotsInAMetre)
}

// Shot is where a rifle's shot has ended. It is sent to the shooter's entity. If it has hit someone, At counts
// from that player's feet: the shooter saw it in the past, and others show it somewhere else by now.
type Shot struct {
	At     Spot
	Hit    part
	Victim donburi.Entity
}

// Sort is the type of an effect.
type Sort uint8

const (
	threw Sort = iota
	bounced
	exploded
	launched
	healed
	wounded
)

// Effect is any other event to draw and play a sound for. It is sent to the entity of the player whom it concerns.
// For a wound, By is the attacker and Points the health lost.
type Effect struct {
	What   Sort
	At     Spot
	By     ecs.PeerID
	Points int32
}

// Cause is what has done some damage.
type Cause uint8

const (
	byRifle Cause = iota
	byHeadShot
	byGrenade
)

// Kill is a line of the kill feed.
type Kill struct {
	Killer, Victim shooter.Mention
	How            Cause
}

func mention(e *donburi.Entry) shooter.Mention {
	return shooter.Mention{ID: ecs.Owner(e), Name: score.Get(e).Name}
}

var (
	shots   = shooter.DeclareEffects[Shot](game, ecs.Unreliable)
	effects = shooter.DeclareEffects[Effect](game, ecs.Unordered)
	kills   = ecs.Message[Kill](game, ecs.Ordered)
)

func init() {
	kills.OnClient(func(*ecs.Tick, ecs.Received[Kill]) {}) // a view sets its own
}
