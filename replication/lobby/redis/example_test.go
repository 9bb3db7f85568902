package redis_test

import (
	"crypto/tls"
	"crypto/x509"
	"log"
	"os"
	"time"

	goredis "github.com/redis/go-redis/v9"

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

func ExampleNew() {
	authority, err := os.ReadFile("redis-ca.pem")
	check(err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority)

	client := goredis.NewUniversalClient(&goredis.UniversalOptions{
		Addrs: []string{"one.internal:26379", "two.internal:26379"}, MasterName: "lobby",
		Username: "oyako", Password: os.Getenv("REDIS_PASSWORD"),
		TLSConfig: &tls.Config{RootCAs: roots}, ReadTimeout: time.Second,
	})
	directory := redis.New(client)

	l, err := lobby.New(&lobby.Options{Directory: directory}, lobby.Game{Rules: ecs.NewGame("arena")})
	check(err)

	l.Close()
	check(directory.Close())
	check(client.Close())
}
