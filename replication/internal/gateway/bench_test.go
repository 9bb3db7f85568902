package gateway

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
)

// BenchmarkUpdate times a gateway's work for one client and one snapshot of 100 moving entities.
func BenchmarkUpdate(b *testing.B) {
	type Body struct {
		Pos, Vel components.Vec2 `net:"min=-512,max=512,step=1/64"`
	}
	game := ecs.NewGame("walkers", ecs.TickRate(30))
	body := ecs.Component[Body](game)
	game.AddServerSystem(func(t *ecs.Tick) {
		for e := range t.Each(body) {
			along := float32(t.Number()%1000) / 8
			body.Get(e).Pos = components.Vec2{X: along, Y: -along}
		}
	})
	srv, err := replication.NewServer(game, ecs.NewWorld(), nil)
	require.NoError(b, err)
	for range 100 {
		srv.Spawn(nil, body)
	}
	described, err := newGameSchema(game)
	require.NoError(b, err)
	rc := &remoteClient{version: 1}
	require.NoError(b, rc.startClient(described, srv.Connect(), new(command)))
	now, sent := time.Now(), 0
	update := func() {
		require.NoError(b, rc.client.Update(now))
		rc.clock.noteSnapshot(rc.client, now)
		for _, frame := range rc.flush(now) {
			sent += len(frame)
		}
	}
	for range 30 {
		now = now.Add(time.Second / 30)
		require.NoError(b, srv.Update(now))
		update()
	}
	sent = 0
	for b.Loop() {
		b.StopTimer()
		now = now.Add(time.Second / 30)
		require.NoError(b, srv.Update(now))
		b.StartTimer()
		update()
	}
	b.ReportMetric(float64(sent)/float64(b.N), "bytes/update")
}
