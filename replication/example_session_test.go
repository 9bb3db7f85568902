package replication_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/transport"
)

// playSecond is a game's loop, for a second of made-up time.
func playSecond(now *time.Time, sides ...interface{ Update(time.Time) error }) (err error) {
	for i := 0; i < 60 && err == nil; i++ {
		*now = now.Add(time.Second / 60)
		for _, side := range sides {
			err = errors.Join(err, side.Update(*now))
		}
	}
	return err
}

// A server admits the players whose token it knows.
func ExampleServer() {
	game := ecs.NewGame("club")
	srv, err := replication.NewServer(game, ecs.NewWorld(), &replication.ServerOptions{
		Admit: func(a replication.Applicant) (replication.Identity, error) {
			if a.Token != "open sesame" {
				return replication.Identity{}, errors.New("members only")
			}
			return replication.Identity{Name: "member"}, nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	srv.OnJoin(func(p *replication.Peer) { fmt.Println(p.Identity().Name, p.ID(), "has joined") })

	now := time.Now()
	for _, token := range []string{"open sesame", "open barley"} {
		client, err := replication.NewClient(game, ecs.NewWorld(), srv.Connect(), &replication.ClientOptions{Token: token})
		if err != nil {
			log.Fatal(err)
		}
		if err := playSecond(&now, srv, client); err != nil {
			fmt.Println(err)
		}
	}
	// Output:
	// member 1 has joined
	// refused by the server: members only
}

// A client that plays alone, against a server in its own process.
func ExampleClient() {
	type Lamp struct{ Lit bool }
	type Switch struct{ On bool }
	game := ecs.NewGame("lamp")
	lamp := ecs.Component[Lamp](game, ecs.ServerAuthoritative, ecs.Predicted)
	button := ecs.Input[Switch](game)
	game.AddSystem(func(t *ecs.Tick) {
		for e := range t.Each(lamp, button) {
			lamp.Get(e).Lit = button.Get(e).On
		}
	})

	srv, err := replication.NewServer(game, ecs.NewWorld(), nil)
	if err != nil {
		log.Fatal(err)
	}
	srv.OnJoin(func(p *replication.Peer) { srv.Spawn(p, lamp, button) })
	client, err := replication.NewClient(game, ecs.NewWorld(), srv.Connect(), nil)
	if err != nil {
		log.Fatal(err)
	}

	now := time.Now()
	for range 2 {
		if err := playSecond(&now, srv, client); err != nil {
			log.Fatal(err)
		}
		if me, ok := client.Mine(button); ok {
			fmt.Println("lit:", lamp.Get(me).Lit)
			button.SetValue(me, Switch{On: true})
		}
	}
	// Output:
	// lit: false
	// lit: true
}

// Run keeps the server to its own goroutine, and others reach it through Do.
func ExampleServer_Do() {
	srv, err := replication.NewServer(ecs.NewGame("tour"), ecs.NewWorld(), nil)
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- srv.Run(ctx) }() // a real server is given its listeners here

	err = srv.Do(ctx, func() { srv.ChangeLevel("harbour") })
	stop()
	fmt.Println(err, <-stopped, srv.Level())
	// Output: <nil> <nil> harbour
}

// A declared handler serves every room of its game, and asks which one it is running in.
func ExampleServerOf() {
	type Shout struct{ Text string }
	game := ecs.NewGame("library")
	shout := ecs.Message[Shout](game, ecs.Ordered)
	shout.OnServer(func(t *ecs.Tick, m ecs.Received[Shout]) {
		srv, _ := replication.ServerOf(t)
		if p, ok := srv.Peer(m.From); ok {
			p.Kick("no shouting")
		}
	})

	srv, err := replication.NewServer(game, ecs.NewWorld(), nil)
	if err != nil {
		log.Fatal(err)
	}
	srv.OnLeave(func(_ *replication.Peer, why error) { fmt.Println(errors.Is(why, replication.ErrKicked)) })
	client, err := replication.NewClient(game, ecs.NewWorld(), srv.Connect(), nil)
	if err != nil {
		log.Fatal(err)
	}
	if err := shout.Send(client, ecs.ToServer(), Shout{"hello"}); err != nil {
		log.Fatal(err)
	}
	if goodbye, ok := errors.AsType[*transport.GoodbyeError](playSecond(new(time.Now()), srv, client)); ok {
		fmt.Println(goodbye.Reason)
	}
	// Output:
	// true
	// no shouting
}
