package arena

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/demo/internal/shooter"
	"github.com/oyako-net/oyako/ecs"
)

// Sort is the type of an effect.
type Sort uint8

const (
	shot Sort = iota
	launched
	exploded
	opened
	wounded
	died
	healed
	gotRockets
)

// sortNames are the keys by which systems.Once tells effects apart.
var sortNames = [...]string{"shot", "launched", "exploded", "opened", "wounded", "died", "healed", "armed"}

// Effect is an event to draw and play a sound for. It is sent to the entity of the player whom it concerns.
// For damage, By is the attacker and Points the health lost.
type Effect struct {
	What   Sort
	At     vec
	By     ecs.PeerID
	Points int32
}

// Kill is a line of the kill feed.
type Kill struct {
	Killer, Victim Mention
	How            Sort
}

func mention(e *donburi.Entry) Mention { return Mention{ID: ecs.Owner(e), Name: record.Get(e).Name} }

var (
	effects = shooter.DeclareEffects[Effect](game, ecs.Unordered)
	kills   = ecs.Message[Kill](game, ecs.Ordered)
)

func init() {
	kills.OnClient(func(*ecs.Tick, ecs.Received[Kill]) {}) // a view sets its own
}

// predictEffect shows an effect of a shared system at once to the acting player, and sends it to everyone else.
func predictEffect(t *ecs.Tick, who *donburi.Entry, fx Effect) {
	effects.Predict(t, who, sortNames[fx.What], fx)
}
