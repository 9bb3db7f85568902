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
		Touch:      touch,
		Lesson:     lesson,
		Rules:      game,
		MaxPlayers: 16,
		Bots:       3,
		Host:       setUpServer,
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

// Keys is a player's input. Only Fire is sent to the server, since the client moves itself.
type Keys struct {
	Run  float32 `net:"-"`
	Jump bool    `net:"-"`
	Fire bool
}

// Racer is a player's name, score and health.
type Racer struct {
	Name          string `net:"maxlen=64"`
	Coins, Hearts int
	SafeUntil     int64 // the tick until which it takes no damage
}

// Gun holds the tick from which a player can fire again.
type Gun struct{ Ready int64 }

// Shot is a bullet, which flies horizontally.
type Shot struct {
	Pos, Vel vec `net:"step=1/64"`
}

// Coin can be collected from the tick From on. Collecting it moves that tick into the future.
type Coin struct {
	Pos  vec
	From int64
}

// Monster walks back and forth on a ledge.
type Monster struct {
	Ledge  uint8
	X, Vel float32
	Down   uint16 // ticks until it gets up again
}

// Race is the state of the round.
type Race struct {
	Winner      ecs.PeerID
	nextRoundAt int64 // the tick at which the next round starts, once there is a winner
}

const tickRate = 60

var (
	game = ecs.NewGame("platformer", ecs.TickRate(tickRate))
	body = ecs.Component[Body](game, ecs.ClientAuthoritative, ecs.Validate(validateMove),
		systems.Extrapolate("Pos", "Vel", 200*time.Millisecond), systems.TeleportBeyond("Pos", 5), systems.Constrain(keepOutOfSolids))
	keys    = ecs.Input[Keys](game)
	racer   = ecs.Component[Racer](game, ecs.Latest)
	gun     = ecs.Component[Gun](game, ecs.Predicted, ecs.OwnerOnly)
	shot    = ecs.Component[Shot](game, ecs.Predicted, systems.Extrapolate("Pos", "Vel", 200*time.Millisecond))
	coin    = ecs.Component[Coin](game, ecs.Latest, systems.Interactive())
	monster = ecs.Component[Monster](game, ecs.ClientSimulated, ecs.Predicted, systems.Simulate(patrol, 1.0/64))
	race    = ecs.Resource[Race](game, ecs.Latest)
)

func init() {
	game.AddClientSystem(movePlayer)
	game.AddSystem(fireGuns, moveShots, collectCoins)
	game.AddServerSystem(applyShotHits, applyMonsterHits, updateRound)
}
