package replication_test

import (
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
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

// The server passes chat on to everyone, and answers a request.
func Example_messages() {
	type Chat struct{ Text string }
	type Buy struct{ Item string }
	game := ecs.NewGame("shop")
	chat := ecs.Message[Chat](game, ecs.Ordered)
	buy := ecs.Request[Buy, int](game)

	chat.OnServer(func(t *ecs.Tick, m ecs.Received[Chat]) {
		if err := chat.Send(t, ecs.ToAll(), Chat{fmt.Sprint(m.From, ": ", m.Value.Text)}); err != nil {
			log.Print(err)
		}
	})
	chat.OnClient(func(_ *ecs.Tick, m ecs.Received[Chat]) { fmt.Println(m.Value.Text) })
	buy.OnServer(func(_ *ecs.Tick, m ecs.Received[Buy], reply *ecs.Reply[int]) {
		if m.Value.Item == "rice" {
			reply.Send(3)
		} else {
			reply.Refuse("sold out")
		}
	})

	srv, err := replication.NewServer(game, ecs.NewWorld(), nil)
	if err != nil {
		log.Fatal(err)
	}
	client, err := replication.NewClient(game, ecs.NewWorld(), srv.Connect(), nil)
	if err != nil {
		log.Fatal(err)
	}
	bought := func(_ *ecs.Tick, price int, err error) { fmt.Println(price, err) }
	err = errors.Join(
		chat.Send(client, ecs.ToServer(), Chat{"hello"}),
		buy.Ask(client, ecs.ToServer(), Buy{"rice"}, time.Second, bought),
		buy.Ask(client, ecs.ToServer(), Buy{"egg"}, time.Second, bought),
		playSecond(new(time.Now()), srv, client),
	)
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// 1: hello
	// 3 <nil>
	// 0 request refused: sold out
}
