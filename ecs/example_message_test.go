package ecs_test

import (
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/oyako-net/oyako/ecs"
)

// The server passes chat on to everyone.
func ExampleMessage() {
	type Chat struct{ Text string }
	game := ecs.NewGame("chat")
	chat := ecs.Message[Chat](game, ecs.Ordered)

	chat.OnServer(func(t *ecs.Tick, m ecs.Received[Chat]) {
		if err := chat.Send(t, ecs.ToAll(), Chat{fmt.Sprint(m.From, ": ", m.Value.Text)}); err != nil {
			log.Print(err)
		}
	})
	chat.OnClient(func(_ *ecs.Tick, m ecs.Received[Chat]) { fmt.Println(m.Value.Text) })

	match, client := play(game)
	if err := chat.Send(client, ecs.ToServer(), Chat{"hello"}); err != nil {
		log.Fatal(err)
	}
	match.Run(time.Second)
	// Output: 1: hello
}

func ExampleRequest() {
	type Buy struct{ Item string }
	game := ecs.NewGame("shop")
	buy := ecs.Request[Buy, int](game)

	buy.OnServer(func(_ *ecs.Tick, m ecs.Received[Buy], reply *ecs.Reply[int]) {
		if m.Value.Item == "rice" {
			reply.Send(3)
		} else {
			reply.Refuse("sold out")
		}
	})

	match, client := play(game)
	bought := func(_ *ecs.Tick, price int, err error) { fmt.Println(price, err) }
	if err := errors.Join(
		buy.Ask(client, ecs.ToServer(), Buy{"rice"}, time.Second, bought),
		buy.Ask(client, ecs.ToServer(), Buy{"egg"}, time.Second, bought),
	); err != nil {
		log.Fatal(err)
	}
	match.Run(time.Second)
	// Output:
	// 3 <nil>
	// 0 request refused: sold out
}

// A player takes ten seconds to accept an offer.
func ExampleReply() {
	type Offer struct{ Item string }
	game := ecs.NewGame("market")
	offer, dialog := ecs.Request[Offer, bool](game), ecs.LocalResource[*ecs.Reply[bool]](game)
	offer.OnClient(func(t *ecs.Tick, _ ecs.Received[Offer], reply *ecs.Reply[bool]) { *dialog.Get(t.World()) = reply })

	match, client := play(game)
	err := offer.Ask(match.Server, ecs.ToPeer(client.ID()), Offer{"rice"}, time.Minute, func(_ *ecs.Tick, accepted bool, err error) {
		fmt.Println(accepted, err)
	})
	if err != nil {
		log.Fatal(err)
	}
	match.Run(10 * time.Second)
	(*dialog.Get(client.World())).Send(true)
	match.Run(time.Second)
	// Output: true <nil>
}
