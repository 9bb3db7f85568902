//go:build !js

package service_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/lobby"
	"github.com/oyako-net/oyako/replication/lobby/lobbypb"
	"github.com/oyako-net/oyako/replication/lobby/service"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleMount() {
	l, err := lobby.New(&lobby.Options{Address: lobby.Address{UDP: "game.example:7777"}}, lobby.Game{Rules: ecs.NewGame("arena")})
	check(err)
	defer l.Close()
	mux := http.NewServeMux()
	check(service.Mount(mux, l, nil))
	server := httptest.NewServer(mux)
	defer server.Close()

	api := lobbypb.NewLobbyClient(server.Client(), server.URL)
	ticket, err := api.QuickMatch(context.Background(), &lobbypb.QuickMatchRequest{Game: "arena", Name: "Ann"})
	check(err)
	fmt.Println("a seat waits at", ticket.Room.Address.Udp)
	// Output: a seat waits at game.example:7777
}
