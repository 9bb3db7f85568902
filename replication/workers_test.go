package replication_test

import (
	"cmp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/systems"
)

func TestWorkersGiveEveryPlayerItsView(t *testing.T) {
	type Spot struct{ X, Y float32 }
	type Seed struct{ N int }
	game := ecs.NewGame("workers", ecs.TickRate(30))
	spot, seed := ecs.Component[Spot](game, ecs.Latest, systems.Nearby("", 5.5, 0)), ecs.Component[Seed](game, ecs.ClientSimulated)
	srv, err := replication.NewServer(game, ecs.NewWorld(), &replication.ServerOptions{Workers: 4})
	require.NoError(t, err)
	srv.OnJoin(func(p *replication.Peer) { spot.Get(srv.Spawn(p, spot, seed)).X = float32(p.ID()) })
	clients := make([]*replication.Client, 100)
	for i := range clients {
		clients[i], err = replication.NewClient(game, ecs.NewWorld(), srv.Connect(), nil)
		require.NoError(t, err)
	}

	for tick := range 60 {
		now := time.Unix(0, int64(tick)*int64(time.Second)/30)
		for e := range ecs.All(srv.World(), spot) {
			spot.Get(e).Y = float32(min(tick, 50))
		}
		require.NoError(t, srv.Update(now))
		for _, c := range clients {
			require.NoError(t, c.Update(now))
		}
	}
	for _, c := range clients[5:95] {
		require.Equal(t, 11, c.World().Len())
		for e := range ecs.All(c.World(), spot) {
			require.Equal(t, Spot{float32(ecs.Owner(e)), 50}, spot.GetValue(e))
			require.InDelta(t, int(c.ID()), int(ecs.Owner(e)), 5)
		}
	}
}

func TestASteadyTickAllocatesNothingOnEitherSide(t *testing.T) {
	type Spot struct {
		X, Y float32 `net:"step=1/64"`
	}
	game := ecs.NewGame("steady", ecs.TickRate(30))
	spot, keys := ecs.Component[Spot](game, ecs.Predicted, systems.Nearby("", 1000, 0)), ecs.Input[stateKeys](game)
	game.AddSystem(func(t *ecs.Tick) {
		for e := range t.Each(spot) {
			spot.Get(e).X += t.Seconds()
		}
	})
	srv, err := replication.NewServer(game, ecs.NewWorld(), nil)
	require.NoError(t, err)
	srv.OnJoin(func(p *replication.Peer) { srv.Spawn(p, spot, keys) })
	client, err := replication.NewClient(game, ecs.NewWorld(), srv.Connect(), nil)
	require.NoError(t, err)
	for range 300 {
		srv.Spawn(nil, spot)
	}

	ticks := int64(0)
	play := func() {
		for range 300 {
			ticks++
			now := time.Unix(0, ticks*int64(time.Second)/30)
			err = cmp.Or(err, srv.Update(now), client.Update(now))
		}
	}
	play() // joining, and learning the codes
	require.Zero(t, testing.AllocsPerRun(4, play))
	require.NoError(t, err)
	require.Equal(t, 301, client.World().Len())
}
