package arena

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/systems"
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

// Mention names a player, who may have left since.
type Mention struct {
	ID   ecs.PeerID
	Name string
}

func mention(e *donburi.Entry) Mention { return Mention{ecs.Owner(e), record.Get(e).Name} }

// effectListener passes effects to a client's view. A bot has no view, and leaves show nil.
type effectListener struct {
	show func(who *donburi.Entry, fx Effect)
}

var (
	effects  = ecs.Message[Effect](game, ecs.Unordered)
	kills    = ecs.Message[Kill](game, ecs.Ordered)
	listener = ecs.LocalResource[effectListener](game)
)

func init() {
	effects.OnClient(func(t *ecs.Tick, m ecs.Received[Effect]) { showEffect(t, m.Entry, m.Value) })
	kills.OnClient(func(*ecs.Tick, ecs.Received[Kill]) {})
}

// broadcastEffect sends every client an effect that the server has decided. The error is ignored:
// sending fails only for a player who is megabytes behind, and who can do without the effect.
func broadcastEffect(t *ecs.Tick, who *donburi.Entry, fx Effect) {
	_ = effects.Send(t, ecs.ToEntity(who), fx)
}

// predictEffect is broadcastEffect for a shared system. The acting player's client shows
// the effect at once, and the server sends it to everyone else.
func predictEffect(t *ecs.Tick, who *donburi.Entry, fx Effect) {
	if t.IsServer() {
		_ = effects.Send(t, ecs.ToEntity(who).But(ecs.Owner(who)), fx)
	} else if systems.Once(t, who, sortNames[fx.What]) {
		showEffect(t, who, fx)
	}
}

func showEffect(t *ecs.Tick, who *donburi.Entry, fx Effect) {
	if a := listener.Get(t.World()); a.show != nil {
		a.show(who, fx)
	}
}
