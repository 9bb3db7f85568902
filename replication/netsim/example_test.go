package netsim_test

import (
	"fmt"
	"log"
	"time"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
)

// fatal stands in for a test's *testing.T.
type fatal struct{ *log.Logger }

func (fatal) Helper() {}

// A minute on a network that loses a third of everything.
func ExampleNewMatch() {
	type Clock struct{ Ticks int }
	game := ecs.NewGame("clock")
	clock := ecs.Resource[Clock](game)
	game.AddServerSystem(func(t *ecs.Tick) { clock.Get(t.World()).Ticks++ })

	m := netsim.NewMatch(fatal{log.Default()}, game, &netsim.Options{
		Conditions: netsim.Conditions{RTT: 200 * time.Millisecond, Loss: 0.33},
		Seed:       1,
	})
	player := m.Join(nil)
	m.Run(time.Minute)
	m.Converge()
	fmt.Println(clock.Get(player.World()).Ticks)
	// Output: 3600
}
