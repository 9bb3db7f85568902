package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
)

type Ship struct {
	X    float32 `net:"min=-512,max=512,step=1/64"`
	Hull int     `net:"min=0,max=100"`
}

func BenchmarkShips(b *testing.B) {
	game := ecs.NewGame("ships", ecs.TickRate(30))
	ship := ecs.Component[Ship](game)
	game.AddServerSystem(func(t *ecs.Tick) {
		for e := range t.Each(ship) {
			ship.Get(e).X = float32((t.Number()+int64(ecs.ID(e)))%5000) / 10
		}
	})
	server, err := replication.NewServer(game, ecs.NewWorld(), nil)
	require.NoError(b, err)
	client, err := replication.NewClient(game, ecs.NewWorld(), server.Connect(), nil)
	require.NoError(b, err)
	for range 500 {
		server.Spawn(nil, ship)
	}

	now := time.Now()
	tick := func() {
		now = now.Add(time.Second / 30)
		require.NoError(b, server.Update(now))
		require.NoError(b, client.Update(now))
	}
	for range 60 { // joining, and learning the codes
		tick()
	}
	before := client.Stats().Received.Payload
	for b.Loop() {
		tick()
	}
	b.ReportMetric(float64(client.Stats().Received.Payload-before)/float64(b.N), "bytes/tick")
}
