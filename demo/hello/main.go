//go:build !js

package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"sync"
	"time"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/transport/udp"
)

func main() {
	folder := flag.String("web", "", "serve this `folder` and the game to browsers, in place of the two players")
	addr := flag.String("addr", "localhost:8080", "the `address` for -web")
	flag.Parse()
	if *folder != "" {
		serveWeb(*addr, *folder)
		return
	}

	listener, err := udp.Listen("127.0.0.1:0", nil)
	check(err)
	srv, err := replication.NewServer(game, ecs.NewWorld(), nil)
	check(err)
	setUpServer(srv)
	go func() { check(srv.Run(context.Background(), listener)) }()

	var players sync.WaitGroup
	for _, heading := range []float32{0, 2} {
		players.Go(func() { play(listener.Addr().String(), heading) })
	}
	players.Wait()
}

func play(addr string, heading float32) {
	conn, err := udp.Dial(context.Background(), addr, nil)
	check(err)
	world := ecs.NewWorld()
	client, err := replication.NewClient(game, world, conn, nil)
	check(err)

	frames := time.Tick(time.Second / 60)
	for range 60 {
		if me, ok := client.Mine(keys); ok {
			keys.SetValue(me, Keys{Move: components.Heading(heading)})
			aim.SetValue(me, Aim{Angle: heading})
		}
		check(client.Update(<-frames))
	}
	draw(client)
	check(client.Close())
}

// screen lets one player draw at a time: donburi's queries share a cache between worlds.
var screen sync.Mutex

// draw uses plain donburi reads. The values are already predicted, interpolated and smoothed.
func draw(client *replication.Client) {
	screen.Lock()
	defer screen.Unlock()
	for e := range body.Iter(client.World()) {
		fmt.Printf("player %d sees player %d at %5.2f, aiming at %.2f, in frame %d of its walk\n",
			client.ID(), ecs.Owner(e), body.Get(e).Pos, aim.Get(e).Angle, gait.Get(e).Frame)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
