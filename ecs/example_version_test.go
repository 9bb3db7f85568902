package ecs_test

import (
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
)

// A server of version 3 accepts a client of version 2, which does without the new component. It refuses version 1.
func ExampleVersion() {
	type Health struct{ Points int }
	type Shield struct{ Points int }
	build := func(version, oldestClient int) *ecs.Game {
		game := ecs.NewGame("duel", ecs.Version(version, oldestClient))
		ecs.Component[Health](game)
		if version >= 3 {
			ecs.Component[Shield](game)
		}
		return game
	}

	srv, err := replication.NewServer(build(3, 2), ecs.NewWorld(), nil)
	if err != nil {
		log.Fatal(err)
	}
	now := time.Now()
	for _, version := range []int{2, 1} {
		client, err := replication.NewClient(build(version, 1), ecs.NewWorld(), srv.Connect(), nil)
		for err == nil && client.ID() == 0 {
			now = now.Add(time.Second / 60)
			err = errors.Join(srv.Update(now), client.Update(now))
		}
		if err != nil {
			fmt.Println(err)
			continue
		}
		fmt.Println("version", version, "plays")
	}
	// Output:
	// version 2 plays
	// refused by the server: the client and the server were built differently: this server is for versions 2 to 3 of the game, and you have version 1; update the game
}
