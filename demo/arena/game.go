package arena

import (
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/demo/internal/shooter"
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
		Touch:      touch,
		Lesson:     lesson,
		Rules:      game,
		MaxPlayers: 16,
		Bots:       6,
		Host:       setUpServer,
		Bot:        newBot,
		View:       newView,
	})
}

// tickRate is ticks a second. In the rules, times are in ticks and lengths in metres.
const tickRate = 60

type vec = components.Vec2

// Keys is a player's input.
type Keys struct {
	Move   vec `net:"min=-1,max=1,step=1"`
	Rifle  bool
	Rocket bool `net:"pressed"`
	Use    bool `net:"pressed"`
}

// Body is a player's position and velocity, and whether it is dead.
type Body struct {
	Pos  vec `net:"min=-32,max=32,step=1/64"`
	Vel  vec `net:"min=-32,max=32,step=1/4"`
	Dead bool
}

// Aim is where a player points, in radians.
type Aim struct {
	Angle float32 `net:"angle,bits=10"`
}

// Gait is the state of the walking animation: the metres walked, and the angle at which the feet point.
type Gait struct{ Stride, Heading float32 }

// Guns is a player's ammunition, and the tick from which each gun can fire again.
type Guns struct {
	Rockets           int
	RifleAt, RocketAt int64
}

// These are the same in both arenas.
type (
	// Fate says when a dead player respawns, and until when it is then shielded.
	Fate = shooter.Fate
	// Record is a player's line on the scoreboard.
	Record = shooter.Record
	// Mention names a player in the kill feed.
	Mention = shooter.Mention
)

// Flight is a rocket's position and velocity. By is the player who launched it.
type Flight struct {
	Pos vec `net:"min=-32,max=32,step=1/32"`
	Vel vec `net:"min=-32,max=32,step=1/8"`
	By  donburi.Entity
}

// Crate is cover that can be pushed. An explosion sends it back to Home.
type Crate struct{ Pos, Home vec }

// Door is a sliding door. Gap goes from 0, shut, to 1, open. It starts to close at the tick Until.
type Door struct {
	Pos   vec
	Gap   float32
	Until int64
}

// Pickup gives health if Heals is set, and otherwise rockets. Once taken, it respawns at the tick BackAt.
type Pickup struct {
	Pos    vec
	Heals  bool
	BackAt int64
}

var (
	game = ecs.NewGame("arena", ecs.TickRate(tickRate), ecs.SendRate(30))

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
	game.AddSystem(openDoors, slideDoors, movePlayers, fireRifles, launchRockets, moveRockets)
	game.AddServerSystem(respawnPlayers, collectPickups)
	game.AddFrameSystem(animateFeet)
}
