// Package platformer is a race for coins in which each player owns its movement. Others
// see that extrapolated from its velocity, and the server decides who gets what.
//
// It is a sample, and no part of the library's API. It exports only the types that travel.
package platformer

import (
	"time"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/systems"
)

func init() {
	kit.Add(&kit.Game{
		Name:  "platformer",
		Title: "Coin Rush",
		Blurb: "Race for coins past monsters and each other's guns. Your jumps are your own, and the server says who was first.",
		Controls: []kit.Control{
			{Keys: "A D", Does: "run"},
			{Keys: "W / Space", Does: "jump; hold to go higher"},
			{Keys: "F / Click", Does: "shoot"},
		},
		Rules:      game,
		MaxPlayers: 16,
		Bots:       3,
		Host:       host,
		Bot:        newBot,
		View:       newView,
	})
}

type vec = kit.Vec

// Body is a player's movement. Like every position, Pos has Y downward; it lies between the feet.
type Body struct {
	Pos      vec `net:"min=-8,max=48,step=1/64"`
	Vel      vec `net:"min=-32,max=32,step=1/8"`
	Left     bool
	Grounded bool
}

// Keys is what a player does. Only the trigger is the server's business.
type Keys struct {
	Run  float32 `net:"-"`
	Jump bool    `net:"-"`
	Fire bool
}

// Racer is how a player is doing.
type Racer struct {
	Name          string `net:"maxlen=64"`
	Coins, Hearts int
	SafeUntil     int64 // tick
}

// Gun fires from a tick on.
type Gun struct{ Ready int64 }

// Shot flies level.
type Shot struct {
	Pos, Vel vec `net:"step=1/64"`
}

// Coin is there from a tick on.
type Coin struct {
	Pos  vec
	From int64
}

// Monster walks up and down a ledge.
type Monster struct {
	Ledge  uint8
	X, Vel float32
	Down   uint16 // ticks until it gets up again
}

// Race is the state of the round.
type Race struct {
	Winner ecs.PeerID
	next   int64 // the tick at which the next round starts, once there is a winner
}

const tickRate = 60

var (
	game = ecs.NewGame("platformer", ecs.TickRate(tickRate))
	body = ecs.Component[Body](game, ecs.ClientAuthoritative, ecs.Validate(plausible),
		systems.Extrapolate("Pos", "Vel", 200*time.Millisecond), systems.TeleportBeyond("Pos", 5), systems.Constrain(outside))
	keys    = ecs.Input[Keys](game)
	racer   = ecs.Component[Racer](game, ecs.Latest)
	gun     = ecs.Component[Gun](game, ecs.Predicted, ecs.OwnerOnly)
	shot    = ecs.Component[Shot](game, ecs.Predicted, systems.Extrapolate("Pos", "Vel", 200*time.Millisecond))
	coin    = ecs.Component[Coin](game, ecs.Latest, systems.Interactive())
	monster = ecs.Component[Monster](game, ecs.ClientSimulated, ecs.Predicted, systems.Simulate(patrol, 1.0/64))
	race    = ecs.Resource[Race](game, ecs.Latest)
)

func init() {
	game.AddClientSystem(run)
	game.AddSystem(shoot, fly, collect)
	game.AddServerSystem(strike, bite, judge)
}
