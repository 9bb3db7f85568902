package redis_test

import (
	"log"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/lobby"
	"github.com/oyako-net/oyako/replication/lobby/redis"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleOpen() {
	game := lobby.Game{Rules: ecs.NewGame("arena")}

	directory, err := redis.Open("redis://redis.internal:6379")
	check(err)
	l, err := lobby.New(&lobby.Options{Directory: directory, Address: lobby.Address{UDP: "one.game.example:7777"}}, game)
	check(err)

	l.Close()
	check(directory.Close())
}
