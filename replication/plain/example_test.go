//go:build !js

package plain_test

import (
	"context"
	"log"
	"net/http"
	"time"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/plain"
)

func ExampleNewListener() {
	game := ecs.NewGame("open")
	srv, err := replication.NewServer(game, ecs.NewWorld(), nil)
	if err != nil {
		log.Fatal(err)
	}
	gateway, err := plain.NewListener(game, nil)
	if err != nil {
		log.Fatal(err)
	}
	http.Handle("/plain", gateway)
	server := &http.Server{Addr: "localhost:8080", ReadTimeout: 10 * time.Second}
	go func() { log.Fatal(server.ListenAndServe()) }()
	log.Print(srv.Run(context.Background(), gateway)) // beside any other listeners
}
