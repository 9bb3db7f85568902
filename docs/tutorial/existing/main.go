// Existing is a donburi and Ebitengine game with multiplayer added.
package main

import (
	"context"
	"flag"
	"log"

	"github.com/oyako-net/oyako/docs/tutorial/existing/internal/ebiten"
	"github.com/oyako-net/oyako/replication/transport/udp"
)

func main() {
	hostAt, joinAt := flag.String("host", "", "host at this `address`"), flag.String("join", "", "join the host at this `address`")
	flag.Parse()
	a, err := start(*hostAt, *joinAt)
	if err == nil {
		err = run(a)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(a *app) error {
	defer a.close()
	return ebiten.RunGame(a)
}

func start(hostAt, joinAt string) (*app, error) {
	switch {
	case joinAt != "":
		conn, err := udp.Dial(context.Background(), joinAt, nil)
		if err != nil {
			return nil, err
		}
		return join(conn)
	case hostAt != "":
		guests, err := udp.Listen(hostAt, nil)
		if err != nil {
			return nil, err
		}
		return host(guests)
	default:
		return host() // alone, with no socket
	}
}
