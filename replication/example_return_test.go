package replication_test

import (
	"fmt"
	"log"
	"time"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

// A player who comes back the next day finds her hero, since she has the same key.
func ExamplePeer_Owns() {
	type Purse struct{ Coins int }
	game := ecs.NewGame("island")
	purse := ecs.Component[Purse](game)
	hero := ecs.Kind(game, "hero", ecs.Has(purse), ecs.OutlivesOwner())

	accounts := map[string]string{"Ann's secret": "ann"}
	match := netsim.NewMatch(fatal{log.Default()}, game, &netsim.Options{Server: &replication.ServerOptions{
		Admit: func(a replication.Applicant) (replication.Identity, error) {
			return replication.Identity{Key: accounts[a.Token]}, nil // a guest gets no key
		},
	}})
	srv := match.Server
	srv.OnJoin(func(p *replication.Peer) {
		if e, ok := p.Owns(hero); ok {
			fmt.Println(p.Identity().Key, "is back, with", purse.Get(e).Coins, "coins")
			return
		}
		fmt.Println(p.Identity().Key, "is new")
		purse.Get(srv.Spawn(p, hero)).Coins = 10
	})

	for range 2 {
		ann := match.Join(&netsim.PlayerOptions{Client: &replication.ClientOptions{Token: "Ann's secret"}})
		match.Run(time.Second)
		ann.Leave()
		match.Run(20 * time.Second) // longer than ServerOptions.Grace, so her session ends
	}
	// Output:
	// ann is new
	// ann is back, with 10 coins
}

// The game waits for a player whose connection has broken.
func ExampleServer_OnConnectionChange() {
	match := netsim.NewMatch(fatal{log.Default()}, ecs.NewGame("solo"), nil)
	srv := match.Server
	srv.OnConnectionChange(func(p *replication.Peer) {
		if p.Connected() {
			fmt.Println("player", p.ID(), "is back")
			srv.Unpause()
		} else {
			fmt.Println("waiting for player", p.ID())
			srv.Pause()
		}
	})
	srv.OnLeave(func(*replication.Peer, error) { srv.Unpause() }) // it did not come back in time

	player := match.Join(nil)
	match.Run(time.Second)
	player.Conn.Break()
	match.Run(time.Second)
	player.Reconnect()
	match.Run(time.Second)
	// Output:
	// waiting for player 1
	// player 1 is back
}
