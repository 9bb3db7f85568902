package arena

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/systems"
)

// Sort says what has happened.
type Sort uint8

const (
	shot Sort = iota
	launched
	exploded
	opened
	wounded
	died
	healed
	armed
)

var sortNames = [...]string{"shot", "launched", "exploded", "opened", "wounded", "died", "healed", "armed"}

// Effect is something to see and hear, which a player has done or suffered.
type Effect struct {
	What   Sort
	At     vec
	By     ecs.PeerID
	Points int32
}

// Kill is a line of the feed.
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

// audience is how a client's view hears of effects. A bot has none.
type audience struct {
	show func(who *donburi.Entry, fx Effect)
}

var (
	effects  = ecs.Message[Effect](game, ecs.Unordered)
	kills    = ecs.Message[Kill](game, ecs.Ordered)
	watching = ecs.LocalResource[audience](game)
)

func init() {
	effects.OnClient(func(t *ecs.Tick, m ecs.Received[Effect]) { show(t, m.Entry, m.Value) })
	kills.OnClient(func(*ecs.Tick, ecs.Received[Kill]) {})
}

// announce shows everyone what the server has decided. Sending fails only for
// a player who is megabytes behind, and who can do without.
func announce(t *ecs.Tick, who *donburi.Entry, fx Effect) {
	_ = effects.Send(t, ecs.ToEntity(who), fx)
}

// act is announce for a shared system: the player who acts need not wait for the server.
func act(t *ecs.Tick, who *donburi.Entry, fx Effect) {
	if t.IsServer() {
		_ = effects.Send(t, ecs.ToEntity(who).But(ecs.Owner(who)), fx)
	} else if systems.Once(t, who, sortNames[fx.What]) {
		show(t, who, fx)
	}
}

func show(t *ecs.Tick, who *donburi.Entry, fx Effect) {
	if a := watching.Get(t.World()); a.show != nil {
		a.show(who, fx)
	}
}
