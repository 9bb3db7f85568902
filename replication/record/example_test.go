package record_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/yohamta/donburi"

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

	recorder := record.Start(srv, file, nil)
	for now := time.Now(); srv.Tick() < 600; now = now.Add(time.Second / 60) {
		check(srv.Update(now))
	}
	recorder.Stop()
	check(recorder.Wait(ctx))

	recording, err := record.Open(bytes.NewReader(file.Bytes()), int64(file.Len()))
	check(err)
	playback, err := record.NewPlayback(game, world, recording, nil)
	check(err)
	check(playback.SeekTo(300))
	playback.SetSpeed(0)
	check(playback.Update(time.Now())) // once a frame, and then draw the world
	fmt.Println(playback.Tick(), score.Get(world).Points)
	// Output: 300 300
}

// A spectator sees the game two seconds late.
func ExampleNewRelay() {
	game := ecs.NewGame("final")
	live, err := replication.NewServer(game, ecs.NewWorld(), nil)
	check(err)
	relay, err := record.NewRelay(game, live, &record.RelayOptions{Delay: 2 * time.Second})
	check(err)
	spectator, err := replication.NewClient(game, ecs.NewWorld(), relay.Server().Connect(), nil)
	check(err)
	spectator.OnLevel(func(name string) { fmt.Println(name, "at second", live.Tick()/60) })

	for now := time.Now(); live.Tick() < 300; now = now.Add(time.Second / 60) {
		if live.Tick() == 70 {
			live.ChangeLevel("overtime")
		}
		check(errors.Join(live.Update(now), relay.Update(now), spectator.Update(now)))
	}
	check(relay.Close("the match is over"))
	// Output: overtime at second 3
}

// A tool reads a recording without its game.
func ExampleRecording_Frames() {
	game := ecs.NewGame("count")
	type Score struct{ Points int }
	score := ecs.Resource[Score](game)
	game.AddServerSystem(func(t *ecs.Tick) { score.Get(t.World()).Points += 10 })
	srv, err := replication.NewServer(game, ecs.NewWorld(), nil)
	check(err)
	file := new(bytes.Buffer)
	recorder := record.Start(srv, file, nil)
	for now := time.Now(); srv.Tick() < 4; now = now.Add(time.Second / 60) {
		check(srv.Update(now))
	}
	check(srv.Close("done"))
	check(recorder.Wait(context.Background()))

	recording, err := record.Open(bytes.NewReader(file.Bytes()), int64(file.Len()))
	check(err)
	for frame, err := range recording.Frames() {
		check(err)
		for _, e := range frame.Entities {
			component := recording.Components[e.Components[0]]
			fmt.Println(frame.Tick, component.Name, component.Fields[0].Name, e.Values[0].Number)
		}
	}
	// Output:
	// 2 Score Points 20
	// 4 Score Points 40
}

// A player is shown the last two seconds again, at half speed.
func ExampleWindow() {
	type Score struct{ Points int }
	game := ecs.NewGame("count")
	score := ecs.Resource[Score](game)
	game.AddServerSystem(func(t *ecs.Tick) { score.Get(t.World()).Points = int(t.Number()) })
	srv, err := replication.NewServer(game, ecs.NewWorld(), nil)
	check(err)
	client, err := replication.NewClient(game, ecs.NewWorld(), srv.Connect(), nil)
	check(err)
	window, err := record.NewWindow(srv, 5*time.Second)
	check(err)
	last := 0
	draw := func(w donburi.World) {
		if points := score.Get(w).Points; points < last {
			fmt.Println("back to", points)
		}
		last = score.Get(w).Points
	}

	var replay *record.Playback
	record.OnReplay(game, client, func(p *record.Playback) { replay = p })
	for now := time.Now(); srv.Tick() < 900; now = now.Add(time.Second / 60) {
		check(srv.Update(now))
		if player, ok := srv.Peer(client.ID()); ok && srv.Tick() == 600 {
			check(window.Replay(&record.ReplayOptions{Length: 2 * time.Second, Speed: 0.5}, player))
		}

		check(client.Update(now))
		shown := client
		if replay != nil && !replay.Ended() {
			check(replay.Update(now))
			shown = replay.Client()
		}
		draw(shown.World())
	}
	// Output: back to 482
}
