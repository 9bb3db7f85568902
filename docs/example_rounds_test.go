package docs

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/replication/save"
)

func Example_countdown() {
	game := ecs.NewGame("race")
	type Car struct{ X float32 }
	car := ecs.Component[Car](game, ecs.Predicted)
	type Race struct{ StartTick int64 }
	race := ecs.Resource[Race](game, ecs.Latest)
	game.AddSystem(func(t *ecs.Tick) {
		if t.Number() < race.Get(t.World()).StartTick {
			return
		}
		for e := range t.Each(car) {
			car.Get(e).X += t.Seconds()
		}
	})

	match := netsim.NewMatch(replicationT{log.Default()}, game, &netsim.Options{Conditions: netsim.Conditions{RTT: 150 * time.Millisecond}})
	server := match.Server
	server.OnJoin(func(p *replication.Peer) { server.Spawn(p, car) })
	race.Get(server.World()).StartTick = server.Tick() + 3*int64(game.TickRate())
	player := match.Join(nil)
	for range 2 {
		match.Run(2 * time.Second)
		mine, _ := player.Mine(car)
		fmt.Println("moving:", car.Get(mine).X > 0, "corrections:", player.Stats().Corrections)
	}
	// Output:
	// moving: false corrections: 0
	// moving: true corrections: 0
}

func Example_saveOnShutdown() {
	game := ecs.NewGame("island")
	srv, err := replication.NewServer(game, ecs.NewWorld(), nil)
	check(err)
	interrupted, interrupt := context.WithCancel(context.Background())
	interrupt()

	var copied *save.Copy
	running, stop := context.WithCancel(context.Background())
	context.AfterFunc(interrupted, func() {
		defer stop()
		check(srv.Do(running, func() { copied, err = save.Take(srv, nil) }))
	})
	check(srv.Run(running))
	check(err)

	fmt.Println("copied:", copied != nil)
	// Output: copied: true
}
