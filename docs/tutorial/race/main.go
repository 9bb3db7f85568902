// Race is a scooter race in the terminal.
package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"sync/atomic"
	"time"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/transport/udp"
)

func main() {
	mode := map[string]func(string) error{"serve": serve, "join": join}
	if len(os.Args) != 3 || mode[os.Args[1]] == nil {
		log.Fatal("usage: race serve|join HOST:PORT")
	}
	log.Fatal(mode[os.Args[1]](os.Args[2]))
}

func serve(address string) error {
	srv := must(replication.NewServer(game, ecs.NewWorld(), nil))
	welcome(srv)
	return srv.Run(context.Background(), must(udp.Listen(address, nil)))
}

func welcome(srv *replication.Server) {
	srv.OnJoin(func(p *replication.Peer) { srv.Spawn(p, scooter, keys) })
}

func join(address string) (err error) {
	var entered atomic.Bool
	go func() {
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			entered.Store(true)
		}
	}()
	game.AddFrameSystem(draw)
	client := must(replication.NewClient(game, ecs.NewWorld(), must(udp.Dial(context.Background(), address, nil)), nil))
	for frames := time.Tick(time.Second / 60); err == nil; {
		if me, ok := client.Mine(keys); ok && entered.Swap(false) {
			keys.Get(me).Kick = true
		}
		err = client.Update(<-frames)
	}
	return err
}

func draw(t *ecs.Tick) {
	fmt.Print("\x1b[H\x1b[2JPress Enter to kick.\n")
	for e := range t.All(scooter) {
		fmt.Printf("%*s%*s\n", 3+int(scooter.Get(e).At), "o_o", 61-int(scooter.Get(e).At), "|")
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
