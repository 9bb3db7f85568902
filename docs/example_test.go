package docs

import (
	"errors"
	"fmt"
	"image"
	"log"
	"time"

	"github.com/oyako-net/oyako/codec"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example_tags() {
	type Body struct {
		X, Y    float32     `net:"min=-512,max=512,step=1/64"`
		Heading float32     `net:"angle,bits=10"`
		Health  int         `net:"min=0,max=100"`
		Sprite  image.Image `net:"-"`
	}
	bodies := []Body{{X: 1.501, Y: -600, Health: 80, Sprite: image.Black}}
	var seen []Body

	encoder, err := codec.NewEncoder[Body]()
	check(err)
	decoder, err := codec.NewDecoder[Body]()
	check(err)

	frame := encoder.Encode(nil, bodies)              // send this
	seen, receipt, err := decoder.Decode(seen, frame) // without an error, send the receipt back
	check(err)
	encoder.Ack(receipt)

	fmt.Println(seen)
	// Output: [{1.5 -512 0 80 <nil>}]
}

func Example_resuming() {
	game := ecs.NewGame("tunnel")
	network := netsim.NewNetwork(1, netsim.Conditions{RTT: 50 * time.Millisecond})
	srv, err := replication.NewServer(game, ecs.NewWorld(), nil)
	check(err)
	srv.Listen(network.Listener())
	srv.OnJoin(func(p *replication.Peer) { fmt.Println(p.ID(), "has joined") })
	dial := network.Dial
	first := dial()
	client, err := replication.NewClient(game, ecs.NewWorld(), first, nil)
	check(err)

	playSecond := func() {
		for range 60 {
			network.Advance(time.Second / 60)
			now := network.Now()
			check(srv.Update(now))
			if err := client.Update(now); errors.Is(err, replication.ErrInterrupted) {
				conn := dial() // a real one blocks, so do it on another goroutine
				check(client.Resume(conn))
			}
		}
	}
	playSecond()
	first.Break()
	playSecond()
	for p := range srv.Peers() {
		fmt.Println(p.ID(), "is connected:", p.Connected())
	}
	// Output:
	// 1 has joined
	// 1 is connected: true
}
