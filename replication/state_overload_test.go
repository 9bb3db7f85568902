package replication_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
)

func TestALateServerLooksAtViewsOnceAnUpdateAndItsClientsFollow(t *testing.T) {
	srv, err := replication.NewServer(stateGame, ecs.NewWorld(), nil)
	require.NoError(t, err)
	client, err := replication.NewClient(stateGame, ecs.NewWorld(), srv.Connect(), nil)
	require.NoError(t, err)
	e, looks, now := srv.Spawn(nil, cScore), 0, time.Unix(0, 0)
	srv.SetView(func(*replication.Peer, *donburi.Entry) bool { looks++; return true })

	for i := range int32(300) {
		now, looks = now.Add(time.Duration(1+i%7)*time.Second/30), 0
		cScore.SetValue(e, stampOf(i/3))
		require.NoError(t, srv.Update(now))
		require.NoError(t, client.Update(now))
		if mine, ok := client.Entry(ecs.ID(e)); i > 10 {
			require.True(t, ok)
			require.Equal(t, stampOf(i/3), cScore.GetValue(mine))
			require.Equal(t, 1, looks)
		}
	}
	assert.Zero(t, client.Stats().Dropped)
}

func TestAServersOwnSlownessIsNotTakenForCongestion(t *testing.T) {
	srv, err := replication.NewServer(stateGame, ecs.NewWorld(), nil)
	require.NoError(t, err)
	client, err := replication.NewClient(stateGame, ecs.NewWorld(), srv.Connect(), nil)
	require.NoError(t, err)
	var peer *replication.Peer
	srv.OnJoin(func(p *replication.Peer) { peer = p })

	now := time.Unix(0, 0)
	for i := range 200 {
		busy := time.Second / 30
		if i >= 100 {
			busy = 150 * time.Millisecond
		}
		require.NoError(t, srv.Update(now))
		now = now.Add(busy) // what it has sent leaves only now
		require.NoError(t, client.Update(now))
		if i > 10 {
			require.Equal(t, 256<<10, peer.Stats().Budget)
		}
	}
}
