package replication_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/systems"
)

type plot struct{ X, Y float32 }

func TestPlayersWhoLeaveAtOnceTakeJustWhatIsTheirsThen(t *testing.T) {
	g := ecs.NewGame("leave")
	place := ecs.Component[plot](g)
	cart := ecs.Kind(g, "cart", ecs.Has(place), ecs.OutlivesOwner())
	chest := ecs.Kind(g, "chest", ecs.Has(place), ecs.Dormant())
	m := newSteppedMatch(t, g)
	peers := m.join(4)
	first, second, kickedByFirst, staying := peers[1], peers[2], peers[0], peers[3]
	spawn := m.server.Spawn

	goes := map[string]*donburi.Entry{
		"the first's":                   spawn(first, place),
		"the second's":                  spawn(second, place),
		"of one that OnLeave kicks":     spawn(kickedByFirst, place),
		"given since the last snapshot": spawn(staying, place),
		"dormant, and given since":      spawn(nil, chest),
		"given by OnLeave to the next":  spawn(first, place),
	}
	stays := map[string]*donburi.Entry{
		"nobody's":              spawn(nil, place),
		"outliving its owner":   spawn(second, cart),
		"taken since":           spawn(first, place),
		"given, and taken back": spawn(nil, place),
		"saved by OnLeave":      spawn(first, place),
	}
	m.run(5)
	goes["spawned since"] = spawn(second, place)
	goes["created directly since"] = ecs.Create(g, m.server.World(), place)
	ecs.SetOwner(goes["created directly since"], second.ID())
	ecs.SetOwner(goes["given since the last snapshot"], second.ID())
	ecs.SetOwner(goes["dormant, and given since"], first.ID())
	ecs.SetOwner(stays["taken since"], staying.ID())
	ecs.SetOwner(stays["given, and taken back"], first.ID())
	ecs.SetOwner(stays["given, and taken back"], ecs.Nobody)
	m.server.OnLeave(func(p *replication.Peer, _ error) {
		if p == first {
			ecs.SetOwner(goes["given by OnLeave to the next"], second.ID())
			ecs.SetOwner(stays["saved by OnLeave"], staying.ID())
			kickedByFirst.Kick("")
		}
	})
	first.Kick("")
	second.Kick("")

	require.NoError(t, m.server.Update(m.now)) // no time has passed, so no snapshot finds what is left over
	for name, e := range goes {
		assert.False(t, e.Valid(), name)
	}
	for name, e := range stays {
		require.True(t, e.Valid(), name)
	}
	assert.Equal(t, ecs.Nobody, ecs.Owner(stays["outliving its owner"]))
	m.run(15)
	require.Len(t, m.clients, 1)
	assert.Len(t, entriesWith(m.clients[0].World(), place), len(stays))
}

// BenchmarkMassLeave reports the server's median times for an ordinary Update in a world of 100,000 entities,
// and for the one in which 100 players leave. That should take at most five times as long.
func BenchmarkMassLeave(b *testing.B) {
	b.Run("awake", benchmarkMassLeave())
	b.Run("dormant", benchmarkMassLeave(ecs.Dormant()))
}

func benchmarkMassLeave(options ...ecs.KindOption) func(*testing.B) {
	const entities, players, perRow = 100_000, 100, 316
	return func(b *testing.B) {
		g := ecs.NewGame("leave")
		place := ecs.Component[plot](g, systems.Nearby("", 5, 1))
		prop := ecs.Kind(g, "prop", append(options, ecs.Has(place))...)
		m := newSteppedMatch(b, g)
		at := func(i int) plot { return plot{float32(i % perRow), float32(i / perRow)} }
		for i := range entities {
			place.SetValue(m.server.Spawn(nil, prop), at(i))
		}
		var ordinary, leaving []time.Duration
		for b.Loop() {
			peers := m.join(players)
			for i, p := range peers {
				place.SetValue(m.server.Spawn(p, place), at(i*entities/players))
			}
			m.run(10)
			ordinary = append(ordinary, m.run(10)...)
			for _, client := range m.clients {
				require.NoError(b, client.Close())
			}
			leaving = append(leaving, m.step())
			require.Equal(b, entities, m.server.World().Len())
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(medianMillis(ordinary), "ordinary-ms")
		b.ReportMetric(medianMillis(leaving), "leaving-ms")
		b.ReportMetric(medianMillis(leaving)/medianMillis(ordinary), "ratio")
	}
}
