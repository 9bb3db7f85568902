package record_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/replication/record"
)

type chestGold struct{ Coins int }

// newChestMatch returns a match with one entity of a dormant kind.
func newChestMatch(t *testing.T) (*ecs.Game, *netsim.Match, *donburi.ComponentType[chestGold], *donburi.Entry) {
	game := ecs.NewGame("chests")
	gold := ecs.Component[chestGold](game)
	chest := ecs.Kind(game, "chest", ecs.Has(gold), ecs.Dormant())
	m := netsim.NewMatch(t, game, nil)
	return game, m, gold, m.Server.Spawn(nil, chest)
}

func TestAWatcherSeesADormantEntityChange(t *testing.T) {
	game, m, gold, e := newChestMatch(t)
	s := newRelayMatch(t, game, m, 0)
	s.run(60, nil)
	gold.Get(e).Coins = 7
	ecs.MarkChanged(e)
	s.run(60, nil)

	shown, ok := s.watcher.Entry(ecs.ID(e))
	require.True(t, ok)
	require.Equal(t, 7, gold.Get(shown).Coins)
}

func TestAPlaybackShowsADormantEntityChange(t *testing.T) {
	game, m, gold, e := newChestMatch(t)
	var file bytes.Buffer
	recorder := record.Start(m.Server, &file, nil)
	m.Run(time.Second)
	gold.Get(e).Coins = 7
	ecs.MarkChanged(e)
	m.Run(time.Second)
	recorder.Stop()
	require.NoError(t, recorder.Wait(t.Context()))

	recording, err := record.Open(bytes.NewReader(file.Bytes()), int64(file.Len()))
	require.NoError(t, err)
	playback, err := record.NewPlayback(game, ecs.NewWorld(), recording, nil)
	require.NoError(t, err)
	for frame := range 180 {
		require.NoError(t, playback.Update(time.Unix(0, 0).Add(time.Duration(frame)*time.Second/60)))
	}
	require.True(t, playback.Ended())
	shown, ok := playback.Client().Entry(ecs.ID(e))
	require.True(t, ok)
	require.Equal(t, 7, gold.Get(shown).Coins)
}
