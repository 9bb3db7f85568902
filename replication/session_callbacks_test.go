package replication_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

// playBusyMatch plays three seconds in which players walk, send messages, join and leave.
// It calls hook from every sort of callback, and returns the players.
func playBusyMatch(t *testing.T, hook func(m *walkMatch, place string)) (*walkMatch, []*netsim.Player) {
	m, armed := declareWalkGame(t), false
	at := func(place string) {
		if armed {
			hook(m, place)
		}
	}
	m.game.AddSystem(func(t *ecs.Tick) {
		for range t.Each(m.position) {
			at(map[bool]string{true: "shared system", false: "client's system"}[t.IsServer()])
		}
	})
	m.game.AddFrameSystem(func(*ecs.Tick) { at("client's frame") })
	m.everyTick = func(t *ecs.Tick) {
		at("server system")
		_ = m.ordered.Send(t, ecs.ToAll(), messageBody{})
	}
	m.ordered.OnServer(func(*ecs.Tick, ecs.Received[messageBody]) { at("handler") })
	m.ordered.OnClient(func(*ecs.Tick, ecs.Received[messageBody]) { at("client's handler") })
	m.start(netsim.Options{Conditions: cleanNet, Server: &replication.ServerOptions{
		Admit: func(replication.Applicant) (replication.Identity, error) {
			at("Admit")
			return replication.Identity{}, nil
		},
	}})
	m.Server.OnJoin(func(*replication.Peer) { at("OnJoin") })
	m.Server.OnLeave(func(*replication.Peer, error) { at("OnLeave") })
	join := func() *netsim.Player {
		p := m.Join(nil)
		p.Input = func() {
			m.walk(p.Client, 1)
			_ = m.ordered.Send(p.Client, ecs.ToServer(), messageBody{})
		}
		p.OnJoin(func(ecs.PeerID) { at("client's OnJoin") })
		p.OnSpawn(func(*donburi.Entry) { at("client's OnSpawn") })
		p.OnDespawn(func(replication.Departure) { at("client's OnDespawn") })
		return p
	}
	players := []*netsim.Player{join(), join(), join()}
	m.Run(time.Second)
	armed = true
	require.NoError(t, m.request.Ask(m.Server, ecs.ToPeer(1), messageBody{}, time.Millisecond, func(*ecs.Tick, string, error) { at("timeout") }))
	players[1].Leave()
	players = append(players, join(), join())
	m.Run(2 * time.Second)
	return m, slices.Delete(players, 1, 2)
}

// fromEachCallback runs a test for each of the named callbacks, in which that callback calls act once.
func fromEachCallback(t *testing.T, places []string, act func(*walkMatch), check func(*testing.T, *walkMatch, []*netsim.Player)) {
	for _, place := range places {
		t.Run(place, func(t *testing.T) {
			acted := false
			m, players := playBusyMatch(t, func(m *walkMatch, at string) {
				if at == place && !acted {
					acted = true
					act(m)
				}
			})
			require.True(t, acted)
			check(t, m, players)
		})
	}
}

var serverCallbacks = []string{"Admit", "OnJoin", "OnLeave", "handler", "timeout", "server system", "shared system"}

func TestServerMayBeClosedFromAnyCallback(t *testing.T) {
	closeServer := func(m *walkMatch) { _ = m.Server.Close("lights out") }
	fromEachCallback(t, serverCallbacks, closeServer, func(t *testing.T, m *walkMatch, players []*netsim.Player) {
		assert.ErrorIs(t, m.Server.Update(m.Network.Now()), replication.ErrClosed)
		assert.Empty(t, slices.Collect(m.Server.Peers()))
		assert.Zero(t, m.Server.World().Len())
		assert.ErrorContains(t, players[0].Err, "lights out")
		assert.ErrorIs(t, m.left[players[0].ID()], replication.ErrClosed)
		for _, p := range players {
			assert.Error(t, p.Err)
		}
	})
}

func TestPlayersMayBeKickedFromAnyCallback(t *testing.T) {
	var kicked []ecs.PeerID
	kickAll := func(m *walkMatch) {
		kicked = nil
		for peer := range m.Server.Peers() {
			kicked = append(kicked, peer.ID())
			peer.Kick("out")
		}
	}
	fromEachCallback(t, serverCallbacks, kickAll, func(t *testing.T, m *walkMatch, players []*netsim.Player) {
		assert.Subset(t, kicked, []ecs.PeerID{players[0].ID(), players[1].ID()})
		for _, p := range players {
			if slices.Contains(kicked, p.ID()) {
				assert.ErrorContains(t, p.Err, "out")
				assert.ErrorIs(t, m.left[p.ID()], replication.ErrKicked)
				p.Leave()
			}
		}
		m.Converge()
		assert.Equal(t, len(m.Players), m.Server.World().Len())
	})
}

func TestLevelMayBeChangedFromAnyCallback(t *testing.T) {
	changeLevel := func(m *walkMatch) {
		m.Server.ChangeLevel("attic")
		m.Server.ChangeLevel("cellar")
		for peer := range m.Server.Peers() {
			m.Server.Spawn(peer, m.position, m.velocity)
		}
	}
	fromEachCallback(t, serverCallbacks, changeLevel, func(t *testing.T, m *walkMatch, players []*netsim.Player) {
		m.Converge()
		for _, p := range players {
			assert.Equal(t, "cellar", p.Level())
			assert.Equal(t, len(players), p.World().Len())
			assert.Greater(t, m.position.Get(m.mine(p.Client)).X, float32(60))
		}
	})
}

func TestClientMayBeClosedFromAnyCallback(t *testing.T) {
	closeAll := func(m *walkMatch) {
		for _, p := range m.Players {
			_ = p.Close()
			m.ordered.On(p.Client, func(*ecs.Tick, ecs.Received[messageBody]) { assert.Fail(t, "a closed client got a message") })
		}
	}
	places := []string{"client's system", "client's frame", "client's handler", "client's OnJoin", "client's OnSpawn", "client's OnDespawn"}
	fromEachCallback(t, places, closeAll, func(t *testing.T, m *walkMatch, players []*netsim.Player) {
		for _, p := range players {
			assert.ErrorIs(t, p.Err, replication.ErrClosed)
		}
		assert.Empty(t, slices.Collect(m.Server.Peers()))
	})
}
