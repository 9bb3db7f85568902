//go:build !js

package inspect_test

import (
	"fmt"
	"log"
	"net/http"
	"testing"
	"time"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/inspect"
	"github.com/oyako-net/oyako/replication/netsim"
)

type Kite struct {
	Height int `net:"min=0,max=100"`
}

var (
	game = ecs.NewGame("kites")
	kite = ecs.Component[Kite](game, ecs.Predicted)
)

func init() { game.AddServerSystem(gust) }

// gust is a push that no client can foresee.
func gust(t *ecs.Tick) {
	for e := range t.Each(kite) {
		if t.Number() == 120 {
			kite.Get(e).Height += 150
		}
	}
}

func Example() {
	t := new(testing.T) // a test has its own
	m := netsim.NewMatch(t, game, &netsim.Options{Conditions: netsim.Conditions{RTT: 100 * time.Millisecond}})
	m.Server.OnJoin(func(p *replication.Peer) { m.Server.Spawn(p, kite) })
	server := inspect.Server(m.Server, nil)
	inspect.Client(m.Join(nil).Client, &inspect.Options{CheckSystems: true})
	m.Run(3 * time.Second)

	report := server.Report()
	fmt.Println(report.Mispredictions[0])
	r := report.Ranges[0]
	fmt.Println(r.Field, "reached", r.Max, "but may be", r.High, "at most")
	// Output:
	// peer 1, tick 120, Kite.Height of entity 1048576: predicted 0, server had 150 (input on time)
	// Kite.Height reached 150 but may be 100 at most
}

func ExampleHandler() {
	srv, err := replication.NewServer(game, ecs.NewWorld(), nil)
	if err != nil {
		log.Fatal(err)
	}
	var page inspect.Handler
	page.Add("main room", inspect.Server(srv, nil))
	mux := http.NewServeMux()
	mux.Handle("/debug/oyako/", &page)
	server := &http.Server{Addr: "localhost:6060", Handler: mux, ReadTimeout: 10 * time.Second}
	go func() { log.Println(server.ListenAndServe()) }()
}
