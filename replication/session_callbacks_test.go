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

// busyParty is in full swing for three seconds: players walk, talk, join and leave.
// It calls hook from every sort of callback, and returns the players.
func busyParty(t *testing.T, hook func(p *party, place string)) (*party, []*netsim.Player) {
	p, armed := planParty(t), false
	at := func(place string) {
		if armed {
			hook(p, place)
		}
	}
	p.game.AddSystem(func(t *ecs.Tick) {
		for range t.Each(p.spot) {
			at(map[bool]string{true: "shared system", false: "client's system"}[t.IsServer()])
		}
	})
	p.game.AddFrameSystem(func(*ecs.Tick) { at("client's frame") })
	p.each = func(t *ecs.Tick) {
		at("server system")
		_ = p.ordered.Send(t, ecs.ToAll(), memo{})
	}
	p.ordered.OnServer(func(*ecs.Tick, ecs.Received[memo]) { at("handler") })
	p.ordered.OnClient(func(*ecs.Tick, ecs.Received[memo]) { at("client's handler") })
	p.begin(netsim.Options{Conditions: fairWeather, Server: &replication.ServerOptions{
		Admit: func(replication.Applicant) (replication.Identity, error) {
			at("Admit")
			return replication.Identity{}, nil
		},
	}})
	p.Server.OnJoin(func(*replication.Peer) { at("OnJoin") })
	p.Server.OnLeave(func(*replication.Peer, error) { at("OnLeave") })
	join := func() *netsim.Player {
		g := p.Join(nil)
		g.Input = func() {
			p.walk(g.Client, 1)
			_ = p.ordered.Send(g.Client, ecs.ToServer(), memo{})
		}
		g.OnJoin(func(ecs.PeerID) { at("client's OnJoin") })
		g.OnSpawn(func(*donburi.Entry) { at("client's OnSpawn") })
		g.OnDespawn(func(replication.Departure) { at("client's OnDespawn") })
		return g
	}
	players := []*netsim.Player{join(), join(), join()}
	p.Run(time.Second)
	armed = true
	require.NoError(t, p.ask.Ask(p.Server, ecs.ToPeer(1), memo{}, time.Millisecond, func(*ecs.Tick, string, error) { at("timeout") }))
	players[1].Leave()
	players = append(players, join(), join())
	p.Run(2 * time.Second)
	return p, slices.Delete(players, 1, 2)
}

// fromEach runs a test for each place, in which act is called from there once.
func fromEach(t *testing.T, places []string, act func(*party), check func(*testing.T, *party, []*netsim.Player)) {
	for _, place := range places {
		t.Run(place, func(t *testing.T) {
			acted := false
			p, players := busyParty(t, func(p *party, at string) {
				if at == place && !acted {
					acted = true
					act(p)
				}
			})
			require.True(t, acted)
			check(t, p, players)
		})
	}
}

var serverCallbacks = []string{"Admit", "OnJoin", "OnLeave", "handler", "timeout", "server system", "shared system"}

func TestServerMayBeClosedFromAnyCallback(t *testing.T) {
	closeServer := func(p *party) { _ = p.Server.Close("lights out") }
	fromEach(t, serverCallbacks, closeServer, func(t *testing.T, p *party, players []*netsim.Player) {
		assert.ErrorIs(t, p.Server.Update(p.Network.Now()), replication.ErrClosed)
		assert.Empty(t, slices.Collect(p.Server.Peers()))
		assert.Zero(t, p.Server.World().Len())
		assert.ErrorContains(t, players[0].Err, "lights out")
		assert.ErrorIs(t, p.left[players[0].ID()], replication.ErrClosed)
		for _, g := range players {
			assert.Error(t, g.Err)
		}
	})
}

func TestPlayersMayBeKickedFromAnyCallback(t *testing.T) {
	var kicked []ecs.PeerID
	kickAll := func(p *party) {
		kicked = nil
		for peer := range p.Server.Peers() {
			kicked = append(kicked, peer.ID())
			peer.Kick("out")
		}
	}
	fromEach(t, serverCallbacks, kickAll, func(t *testing.T, p *party, players []*netsim.Player) {
		assert.Subset(t, kicked, []ecs.PeerID{players[0].ID(), players[1].ID()})
		for _, g := range players {
			if slices.Contains(kicked, g.ID()) {
				assert.ErrorContains(t, g.Err, "out")
				assert.ErrorIs(t, p.left[g.ID()], replication.ErrKicked)
				g.Leave()
			}
		}
		p.Converge()
		assert.Equal(t, len(p.Players), p.Server.World().Len())
	})
}

func TestLevelMayBeChangedFromAnyCallback(t *testing.T) {
	changeLevel := func(p *party) {
		p.Server.ChangeLevel("attic")
		p.Server.ChangeLevel("cellar")
		for peer := range p.Server.Peers() {
			p.Server.Spawn(peer, p.spot, p.stride)
		}
	}
	fromEach(t, serverCallbacks, changeLevel, func(t *testing.T, p *party, players []*netsim.Player) {
		p.Converge()
		for _, g := range players {
			assert.Equal(t, "cellar", g.Level())
			assert.Equal(t, len(players), g.World().Len())
			assert.Greater(t, p.spot.Get(p.mine(g.Client)).X, float32(60))
		}
	})
}

func TestClientMayBeClosedFromAnyCallback(t *testing.T) {
	closeAll := func(p *party) {
		for _, g := range p.Players {
			_ = g.Close()
			p.ordered.On(g.Client, func(*ecs.Tick, ecs.Received[memo]) { assert.Fail(t, "a closed client got a message") })
		}
	}
	places := []string{"client's system", "client's frame", "client's handler", "client's OnJoin", "client's OnSpawn", "client's OnDespawn"}
	fromEach(t, places, closeAll, func(t *testing.T, p *party, players []*netsim.Player) {
		for _, g := range players {
			assert.ErrorIs(t, g.Err, replication.ErrClosed)
		}
		assert.Empty(t, slices.Collect(p.Server.Peers()))
	})
}
