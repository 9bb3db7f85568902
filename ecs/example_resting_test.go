package ecs_test

import (
	"fmt"
	"log"
	"time"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
)

// A crate is awake while it falls, and dormant once it has landed.
func ExampleSetDormant() {
	type Crate struct{ Height, Dents int }
	game := ecs.NewGame("yard")
	crate := ecs.Component[Crate](game)
	game.AddServerSystem(func(t *ecs.Tick) {
		for e := range t.Each(crate) {
			if c := crate.Get(e); c.Height > 0 {
				c.Height--
				ecs.SetDormant(e, c.Height == 0)
			}
		}
	})

	match := netsim.NewMatch(fatal{log.Default()}, game, nil)
	player := match.Join(nil)
	e := match.Server.Spawn(nil, crate)
	show := func() {
		match.Run(time.Second)
		seen, _ := player.Replica(e)
		fmt.Printf("%+v\n", crate.GetValue(seen))
	}
	crate.Get(e).Height = 30
	show()

	crate.Get(e).Dents++
	ecs.MarkChanged(e) // one change needs only a mark, and the crate stays dormant
	show()
	// Output:
	// {Height:0 Dents:0}
	// {Height:0 Dents:1}
}
