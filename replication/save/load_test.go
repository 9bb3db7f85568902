package save_test

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/replication/save"
)

func TestALoadedServerRunsEachTickOnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := ecs.NewGame("busy", ecs.TickRate(50))
		var starts []time.Time
		g.AddServerSystem(func(*ecs.Tick) {
			starts = append(starts, time.Now())
			<-time.After(5 * time.Millisecond)
		})
		srv, err := replication.NewServer(g, ecs.NewWorld(), nil)
		require.NoError(t, err)
		_, err = save.Load(srv, bytes.NewReader(forged(`{"game":"busy","tick":600}`)), nil)
		require.NoError(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.NoError(t, srv.Run(ctx))
		require.InDelta(t, 50, len(starts), 1)
		for i, start := range starts {
			require.WithinDuration(t, starts[0].Add(time.Duration(i)*20*time.Millisecond), start, time.Millisecond)
		}
	})
}

func TestAnEntityWakesIfItsKindIsNoLongerDormant(t *testing.T) {
	start := func(options ...ecs.KindOption) (*netsim.Match, *donburi.ComponentType[Place], donburi.IComponentType) {
		g := ecs.NewGame("rocks")
		place := ecs.Component[Place](g)
		rock := ecs.Kind(g, "rock", append(options, ecs.Has(place))...)
		return netsim.NewMatch(t, g, nil), place, rock
	}
	m, _, rock := start(ecs.Dormant())
	m.Server.Spawn(nil, rock)
	file := saved(t, m.Server, nil)

	m, place, rock := start()
	_, err := save.Load(m.Server, bytes.NewReader(file), nil)
	require.NoError(t, err)
	p := m.Join(nil)
	m.Run(time.Second)
	place.Get(only(t, m.Server.World(), rock)).X = 5
	m.Run(time.Second)
	assert.Equal(t, Place{X: 5}, place.GetValue(only(t, p.World(), rock)))
}

func TestAComponentOnAResourcesEntityComesBack(t *testing.T) {
	srv := newServer(t)
	donburi.Add(only(t, srv.World(), weather.Component()), place, &Place{1, 2})
	file := saved(t, srv, nil)
	m := loadIsland(t, file)
	assert.Equal(t, Place{1, 2}, place.GetValue(only(t, m.Server.World(), weather.Component(), place)))
	join(m, "ann")
	m.Converge()

	later := ecs.NewGame("island")
	place := ecs.Component[Place](later)
	srv, err := replication.NewServer(later, ecs.NewWorld(), nil)
	require.NoError(t, err)
	losses, err := save.Load(srv, bytes.NewReader(file), nil)
	require.NoError(t, err)
	assert.Equal(t, []save.Loss{{"Weather", 1}}, losses)
	assert.Equal(t, Place{1, 2}, place.GetValue(only(t, srv.World(), place)))
	assert.Equal(t, 1, srv.World().Len())
}

func TestAHeaderCannotMakeEachEntityOrValueTakeLong(t *testing.T) {
	const lacking = `{"game":"island","types":[{"form":"bool"}],"components":[{"name":"lit"}],
		"groups":[{"count":10000,"replicated":true,"kind":"hut","lacks":[0%s]}]}`
	start := time.Now()
	file := forged(fmt.Sprintf(lacking, strings.Repeat(",0", 100_000)), bytes.Repeat([]byte{1, 1, 0, 0, 0}, 10_000)...)
	require.NoError(t, tryLoad(t, bytes.NewReader(file)))
	assert.Less(t, time.Since(start), 15*time.Second)

	const named = `{"game":"island","types":[{"form":"struct","fields":[{"name":"%s","type":1}]},{"form":"bool"}],
		"components":[{"name":"Gone"}],"groups":[{"count":1000,"components":[0]}]}`
	file = forged(fmt.Sprintf(named, strings.Repeat("a", 100_000)), make([]byte, 6*1000)...)
	assert.ErrorIs(t, tryLoad(t, bytes.NewReader(file)), save.ErrTooLarge)
}
