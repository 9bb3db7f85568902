// Package arena is a top-down shooter. The server has the last word on everything but where players aim.
//
// It is a sample, and no part of the library's API. It exports only the types that travel.
package arena

import (
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/systems"
)

func init() {
	kit.Add(&kit.Game{
		Name:  "arena",
		Title: "Arena",
		Blurb: "A shooter for up to 16. The server decides, and your own moves and shots are predicted.",
		Controls: []kit.Control{
			{Keys: "W A S D", Does: "move"},
			{Keys: "Click", Does: "rifle"},
			{Keys: "Space", Does: "rocket"},
			{Keys: "E", Does: "open a door"},
		},
		Rules:      game,
		MaxPlayers: 16,
		Bots:       6,
		Host:       host,
		Bot:        newBot,
		View:       newView,
	})
}

// second is in ticks, as are all times in the rules. Lengths are in metres.
const second = 60

type vec = components.Vec2

// Keys is what a player does.
type Keys struct {
	Move   vec `net:"min=-1,max=1,step=1"`
	Rifle  bool
	Rocket bool `net:"pressed"`
	Use    bool `net:"pressed"`
}

// Body is where a player is.
type Body struct {
	Pos  vec `net:"min=-32,max=32,step=1/64"`
	Vel  vec `net:"min=-32,max=32,step=1/4"`
	Dead bool
}

// Aim is where a player points, in radians.
type Aim struct {
	Angle float32 `net:"angle,bits=10"`
}

// Gait is how far a player has walked, and which way its feet point.
type Gait struct{ Stride, Heading float32 }

// Guns is a player's ammunition, and the tick from which each gun can fire again.
type Guns struct {
	Rockets           int
	RifleAt, RocketAt int64
}

// Fate holds the ticks at which a dead player comes back, and at which its shield then ends.
type Fate struct{ BackAt, SafeUntil int64 }

// Record is a player's line in the table.
type Record struct {
	Name          string
	Kills, Deaths int
}

// Flight is a rocket's.
type Flight struct {
	Pos vec `net:"min=-32,max=32,step=1/32"`
	Vel vec `net:"min=-32,max=32,step=1/8"`
	By  donburi.Entity
}

// Crate is cover that can be pushed.
type Crate struct{ Pos, Home vec }

// Door slides open by Gap, from 0 to 1, until a tick.
type Door struct {
	Pos   vec
	Gap   float32
	Until int64
}

// Pickup holds health or rockets, and is away until a tick.
type Pickup struct {
	Pos    vec
	Heals  bool
	BackAt int64
}

var (
	game = ecs.NewGame("arena", ecs.TickRate(second), ecs.SendRate(30))

	keys   = ecs.Input[Keys](game)
	body   = ecs.Component[Body](game, ecs.ServerAuthoritative, ecs.Predicted, systems.LagCompensated(time.Second))
	aim    = ecs.Component[Aim](game, ecs.ClientAuthoritative)
	gait   = ecs.Component[Gait](game, ecs.ClientSimulated)
	guns   = ecs.Component[Guns](game, ecs.Predicted, ecs.OwnerOnly)
	health = ecs.Component[components.Health](game, ecs.Latest)
	fate   = ecs.Component[Fate](game, ecs.Latest)
	record = ecs.Component[Record](game, ecs.Latest)
	flight = ecs.Component[Flight](game, ecs.Predicted)
	crate  = ecs.Component[Crate](game, systems.Interactive(), systems.LagCompensated(time.Second))
	door   = ecs.Component[Door](game, systems.Interactive())
	pickup = ecs.Component[Pickup](game, ecs.Latest)

	player = ecs.Kind(game, "player", ecs.Has(keys, body, aim, gait, guns, health, fate, record))
)

func init() {
	game.AddSystem(openDoors, slideDoors, move, fireRifles, launchRockets, flyRockets)
	game.AddServerSystem(respawn, collect)
	game.AddFrameSystem(walk)
}
