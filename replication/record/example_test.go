package record_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"time"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/record"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	type Score struct{ Points int }
	game := ecs.NewGame("count")
	score := ecs.Resource[Score](game)
	game.AddServerSystem(func(t *ecs.Tick) { score.Get(t.World()).Points++ })
	srv, err := replication.NewServer(game, ecs.NewWorld(), nil)
	check(err)
	ctx, file, world := context.Background(), new(bytes.Buffer), ecs.NewWorld()

	recorder := record.Start(srv, file)
	for now := time.Now(); srv.Tick() < 600; now = now.Add(time.Second / 60) {
		check(srv.Update(now))
	}
	recorder.Stop()
	check(recorder.Wait(ctx))

	recording, err := record.Open(bytes.NewReader(file.Bytes()), int64(file.Len()))
	check(err)
	player, err := record.NewPlayer(game, world, recording, nil)
	check(err)
	check(player.SeekTo(300))
	player.SetSpeed(0)
	check(player.Update(time.Now())) // once a frame, and then draw the world
	fmt.Println(player.Tick(), score.Get(world).Points)
	// Output: 300 300
}
