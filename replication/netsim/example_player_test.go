package netsim_test

import (
	"fmt"
	"log"
	"time"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
)

// A test gives one player an entity, and looks at what each of them is shown.
func ExamplePlayer_Replica() {
	type Hand struct{ Cards int }
	game := ecs.NewGame("cards")
	hand := ecs.Component[Hand](game)
	m := netsim.NewMatch(fatal{log.Default()}, game, nil)
	ann, bob := m.Join(nil), m.Join(nil)
	m.Until(func() bool { return ann.Peer() != nil }) // she has no peer until she is admitted

	onServer := m.Server.Spawn(ann.Peer(), hand)
	hand.Get(onServer).Cards = 5
	m.Converge()

	for _, player := range []*netsim.Player{ann, bob} {
		if e, ok := player.Replica(onServer); ok {
			fmt.Println(hand.Get(e).Cards, "cards, mine:", ecs.IsMine(e))
		}
	}
	// Output:
	// 5 cards, mine: true
	// 5 cards, mine: false
}

// A test acts on the server's side of one player.
func ExamplePlayer_Peer() {
	m := netsim.NewMatch(fatal{log.Default()}, ecs.NewGame("club"), nil)
	player := m.Join(nil)
	m.Run(time.Second)

	player.Peer().Kick("closing time")
	m.Until(func() bool { return player.Err != nil })
	fmt.Println(player.Err)
	// Output: closed by the other side: closing time
}
