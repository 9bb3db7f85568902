package thin_test

import (
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/thin"
)

func ExampleNewClient() {
	type Keys struct{ Speed int8 }
	game := ecs.NewGame("load")
	keys := ecs.Input[Keys](game)
	srv, err := replication.NewServer(game, ecs.NewWorld(), &replication.ServerOptions{
		Admit: func(a replication.Applicant) (replication.Identity, error) {
			return replication.Identity{Name: a.Token}, nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	srv.OnJoin(func(p *replication.Peer) {
		fmt.Println(p.Identity().Name)
		srv.Spawn(p, keys)
	})

	client, err := thin.NewClient(game, keys, srv.Connect(), &thin.Options{Token: "bot 1"})
	if err != nil {
		log.Fatal(err)
	}
	client.Input.Speed = 3
	for now := time.Now(); srv.Tick() < 120; now = now.Add(time.Second / 60) {
		if err := errors.Join(srv.Update(now), client.Update(now)); err != nil {
			log.Fatal(err)
		}
	}
	for e := range ecs.All(srv.World(), keys) {
		fmt.Println(keys.Get(e).Speed)
	}
	// Output:
	// bot 1
	// 3
}
