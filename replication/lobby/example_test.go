//go:build !js

package lobby_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"os/signal"
	"syscall"
	"time"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/lobby"
	"github.com/oyako-net/oyako/replication/lobby/lobbypb"
	"github.com/oyako-net/oyako/replication/lobby/metrics"
	"github.com/oyako-net/oyako/replication/lobby/service"
	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/udp"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// A player is matched to a room, and shows the ticket on a connection within this process.
func Example() {
	l, err := lobby.New(nil, lobby.Game{Rules: walk, Seats: 4})
	check(err)
	defer l.Close()

	ticket, err := l.QuickMatch(context.Background(), "walk", lobby.Guest{Name: "Ann"})
	check(err)
	near, far := transport.Pipe()
	l.Accept(far)
	client, err := replication.NewClient(walk, ecs.NewWorld(), near, &replication.ClientOptions{Token: ticket.Token})
	check(err)
	for frames := time.Tick(time.Second / 60); client.ID() == 0; {
		check(client.Update(<-frames))
	}

	fmt.Printf("%d of %d seats\n", ticket.Room.Players, ticket.Room.Seats)
	// Output: 1 of 4 seats
}

// A node that serves players until it is told to stop.
func Example_node() {
	game := lobby.Game{Rules: walk, Seats: 4, Host: func(r *lobby.Room) {
		srv := r.Server()
		srv.OnJoin(func(p *replication.Peer) { srv.Spawn(p, spot, stride) })
	}}
	l, err := lobby.New(&lobby.Options{Address: lobby.Address{UDP: "game.example:7777"}}, game)
	check(err)
	listener, err := udp.Listen(":7777", nil)
	check(err)
	l.Listen(listener)

	mux := http.NewServeMux()
	check(service.Mount(mux, l, nil))
	mux.Handle("GET /metrics", metrics.Handler(l))
	server := &http.Server{Addr: ":8080", Handler: mux, Protocols: service.Protocols(), ReadTimeout: 10 * time.Second}
	go func() { check(server.ListenAndServe()) }()

	terminated, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	<-terminated.Done()
	drainCtx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	if l.Drain(drainCtx) != nil {
		log.Print("some matches were cut short")
	}
	check(listener.Close())
}

func Example_player() {
	ctx, world := context.Background(), ecs.NewWorld()

	api := lobbypb.NewLobbyClient(http.DefaultClient, "http://game.example:8080")
	ticket, err := api.QuickMatch(ctx, &lobbypb.QuickMatchRequest{Game: "walk", Name: "Ann"})
	check(err)
	conn, err := udp.Dial(ctx, ticket.Room.Address.Udp, nil)
	check(err)
	client, err := replication.NewClient(walk, world, conn, &replication.ClientOptions{Token: ticket.Token})
	check(err)

	check(client.Update(time.Now()))
}
