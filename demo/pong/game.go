package pong

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/systems"
)

func init() {
	kit.Add(&kit.Game{
		Name:       "pong",
		Title:      "Pong",
		Blurb:      "First to five, and the winner stays on. Every screen flies the ball itself, so the server hardly says a word.",
		Controls:   []kit.Control{{Keys: "W S", Does: "move; the paddle's tips send the ball off steeply"}},
		Touch:      touch,
		Lesson:     lesson,
		Rules:      game,
		MaxPlayers: 16,
		Bots:       1,
		Places:     2,
		Host:       setUpServer,
		Bot:        newBot,
		View:       newView,
	})
}

type vec = kit.Vec

// Ball is the ball's state. Pos is measured from the middle of the court, with Y downward.
type Ball struct {
	Pos, Vel vec
	Wait     uint8 // ticks until it is served
}

// Paddle slides along one end of the court.
type Paddle struct {
	Side   uint8 // 0 is the left
	Y, Vel float32
}

// Keys is a player's input: -1 is up and 1 is down.
type Keys struct {
	Move float32 `net:"min=-1,max=1,step=1/8"`
}

// Guest is someone in the room, at a paddle or waiting for one.
type Guest struct {
	Name string `net:"maxlen=64"`
	// Ticket is the place in the queue: the lowest plays next.
	Ticket int64
}

// Score is the state of the match.
type Score struct {
	Points [2]uint8
	// Scorer is the side that won the last point.
	Scorer      uint8
	ticksInGoal int // how long the ball has been in a goal; the server times its pauses by it
}

const (
	tickRate  = 60
	tolerance = 1.0 / 256 // how far a client's simulation may drift before the server corrects it
)

var (
	game   = ecs.NewGame("pong", ecs.TickRate(tickRate))
	ball   = ecs.Component[Ball](game, ecs.ClientSimulated, ecs.Predicted, systems.Simulate(moveBall, tolerance), systems.Stepped("Vel"))
	paddle = ecs.Component[Paddle](game, ecs.ClientSimulated, ecs.Predicted, systems.Simulate(movePaddle, tolerance))
	keys   = ecs.Input[Keys](game)
	guest  = ecs.Component[Guest](game)
	score  = ecs.Resource[Score](game, ecs.Latest)

	matchBall = ecs.Kind(game, "match ball", ecs.With(ball, systems.Chase("Pos", catchUpSpeed, serveSpeed)))
)

// catchUpSpeed is how fast the shown ball moves to its corrected position, after a misprediction at the far paddle.
func catchUpSpeed(e *donburi.Entry) float32 { return 1.75 * ball.Get(e).Vel.Len() }

func init() {
	game.AddSystem(steerPaddles, bounceOffPaddles)
	game.AddServerSystem(assignPaddles, updateScore)
}
