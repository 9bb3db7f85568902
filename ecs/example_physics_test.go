package ecs_test

import (
	"fmt"
	"log"
	"time"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

// Bob predicts Ann's car from her input, so he sees it in the present, and not where the server last reported it.
func ExamplePredictedByAll() {
	type Car struct{ X int }
	type Pedal struct{ Down bool }
	game := ecs.NewGame("race")
	car := ecs.Component[Car](game, ecs.PredictedByAll)
	pedal := ecs.Input[Pedal](game, ecs.Shared)
	game.AddSystem(func(t *ecs.Tick) {
		for e := range t.Each(car, pedal) {
			if pedal.Get(e).Down {
				car.Get(e).X++
			}
		}
	})

	match := netsim.NewMatch(fatal{log.Default()}, game, &netsim.Options{Conditions: netsim.Conditions{RTT: 100 * time.Millisecond}})
	// With an input delay, each hears of the other's input sooner, and has less to guess.
	opts := &netsim.PlayerOptions{Client: &replication.ClientOptions{InputDelay: replication.InputDelay{Min: 2}}}
	ann, bob := match.Join(opts), match.Join(opts)
	match.Run(time.Second)
	onServer := match.Server.Spawn(ann.Peer(), car, pedal)
	match.Run(time.Second)

	mine, _ := ann.Mine(pedal)
	pedal.Get(mine).Down = true
	match.Run(time.Second)

	seen, _ := bob.Replica(onServer)
	fmt.Println("Bob predicts it:", ecs.IsPredicted(seen))
	fmt.Println("ahead of the server:", car.Get(seen).X > car.Get(onServer).X)
	// Output:
	// Bob predicts it: true
	// ahead of the server: true
}

// A physics engine has state of its own, which a rewind leaves at a later tick.
func ExampleGame_AddRewindSystem() {
	type Ball struct{ X int }
	type Engine struct{ Contacts []string }
	game := ecs.NewGame("pitch")
	ball := ecs.Component[Ball](game, ecs.PredictedByAll)
	engine := ecs.LocalResource[Engine](game)
	game.AddSystem(func(t *ecs.Tick) {
		for e := range t.Each(ball) {
			ball.Get(e).X++ // a real game steps its engine here
		}
	})
	rewinds := 0
	game.AddRewindSystem(func(t *ecs.Tick) {
		engine.Get(t.World()).Contacts = nil // they are of a tick that is about to run again
		rewinds++
	})

	match := netsim.NewMatch(fatal{log.Default()}, game, &netsim.Options{Conditions: netsim.Conditions{RTT: 100 * time.Millisecond}})
	e := match.Server.Spawn(nil, ball)
	match.Join(nil)
	match.Run(2 * time.Second)

	rewinds = 0
	ball.Get(e).X = 0 // the referee puts the ball back, which no client could predict
	match.Run(time.Second)
	fmt.Println("rewinds:", rewinds)
	// Output: rewinds: 1
}
