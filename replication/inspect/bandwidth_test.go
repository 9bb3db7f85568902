package inspect

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

func byName(costs []Cost) (bits map[string]int64, total int64) {
	bits = map[string]int64{}
	for _, c := range costs {
		bits[c.Name] = c.Bits
		total += c.Bits
	}
	return bits, total
}

// playBusyMatch plays a match with all that a datagram can hold.
func playBusyMatch(t *testing.T, c netsim.Conditions) (g *testGame, server *Inspector, players []testPlayer) {
	g = newTestGame()
	server = g.startMatch(t, c)
	players = []testPlayer{g.joinPlayer("a", nil), g.joinPlayer("b", nil)}
	entities, snapshots := 300, 240
	if testing.Short() {
		entities, snapshots = 70, 60
	}
	for range entities {
		g.Server.Spawn(nil, g.body, g.gait)
	}
	random := rand.New(rand.NewPCG(1, 1))
	g.life.Get(players[0].serverEntry).Motto = strings.Repeat("long", 900)
	require.NoError(t, g.chat.Send(g.Server, ecs.ToAll(), Chat{strings.Repeat("x", 3000)}))
	require.NoError(t, g.chat.Send(players[1].Client, ecs.ToServer(), Chat{"hello"}))
	for i := range snapshots {
		for e := range ecs.All(g.Server.World(), g.body) {
			if ecs.Owner(e) == ecs.Nobody && random.IntN(3) > 0 {
				g.body.Get(e).Pos.X += random.Float32() / 8
			}
		}
		g.life.Get(players[1].serverEntry).Motto = strings.Repeat("m", i/20)
		g.Run(time.Second / 30)
	}
	return g, server, players
}

func TestCostsAddUpToThePayload(t *testing.T) {
	for name, c := range map[string]netsim.Conditions{"clean": slow, "lossy": lossy} {
		t.Run(name, func(t *testing.T) {
			g, server, players := playBusyMatch(t, c)
			check := func(in *Inspector, sent, received int64) {
				r := in.Report()
				out, total := byName(r.Sent)
				assert.Equal(t, 8*sent, total)
				assert.NotContains(t, out, "stale or malformed", "every datagram that was sent is read back to its end")
				_, total = byName(r.Received)
				assert.Equal(t, 8*received, total)
			}
			var sent, received int64
			for p := range g.Server.Peers() {
				sent, received = sent+p.Stats().Sent.Payload, received+p.Stats().Received.Payload
			}
			check(server, sent, received)
			for _, p := range players {
				check(p.Inspector, p.Stats().Sent.Payload, p.Stats().Received.Payload)
			}

			down, _ := byName(server.Report().Sent)
			for _, name := range []string{
				"Body.Pos.X", "Aim.Angle", "Life.Motto", "Shot.Age", "Chat", "datagram headers", "acks", "segment headers", "change masks",
				"spawns", "despawns", "code tables", "entities too large for a datagram", "message headers", "session notices", "padding",
			} {
				assert.Positive(t, down[name], name)
			}
			up, _ := byName(server.Report().Received)
			for _, name := range []string{"Keys.Move.X", "Keys.Fire", "Aim.Angle", "Chat", "handshake"} {
				assert.Positive(t, up[name], name)
			}
			assert.GreaterOrEqual(t, down["Chat"], int64(2*8*3000), "later fragments count too")
			assert.Greater(t, down["Body.Pos.X"], 10*down["Body.Pos.Y"])
			assert.NotContains(t, down, "Life.Points", "it never changed from 0")
		})
	}
}

func TestBothEndsChargeAlike(t *testing.T) {
	_, server, players := playBusyMatch(t, netsim.Conditions{})
	sent, _ := byName(server.Report().Sent)
	a, _ := byName(players[0].Report().Received)
	b, _ := byName(players[1].Report().Received)
	for name, bits := range sent {
		// The last snapshot may be on its way.
		assert.InDelta(t, bits, a[name]+b[name], float64(bits)/50, name)
	}
	assert.NotContains(t, a, "stale or malformed")
}

func TestAFieldIsChargedItsEntropy(t *testing.T) {
	type Noise struct {
		Still, Wide uint16
		Narrow      uint8 `net:"bits=4"`
	}
	game, random := ecs.NewGame("noise"), rand.New(rand.NewPCG(1, 2))
	noise := ecs.Component[Noise](game)
	game.AddServerSystem(func(t *ecs.Tick) {
		for e := range t.Each(noise) {
			noise.SetValue(e, Noise{7, uint16(random.Uint32()), uint8(random.IntN(16))})
		}
	})
	m := netsim.NewMatch(t, game, nil)
	for range 50 {
		m.Server.Spawn(nil, noise)
	}
	m.Join(nil)
	m.Run(2 * time.Second)
	in := Server(m.Server, nil)
	m.Run(2 * time.Second)

	bits, _ := byName(in.Report().Sent)
	const records = 50 * 60
	assert.InDelta(t, 16.5, float64(bits["Noise.Wide"])/records, 1)
	assert.InDelta(t, 4.2, float64(bits["Noise.Narrow"])/records, 0.8)
	assert.Zero(t, bits["Noise.Still"])
	assert.Zero(t, bits["handshake"], "it was before the inspection")
}

func TestWorkersShareTheBandwidthCounts(t *testing.T) {
	g := newTestGame()
	srv, err := replication.NewServer(g.Game, ecs.NewWorld(), &replication.ServerOptions{Workers: 3})
	require.NoError(t, err)
	srv.OnJoin(func(p *replication.Peer) { srv.Spawn(p, g.body, g.keys, g.aim, g.gait) })
	in, clients := Server(srv, nil), make([]*replication.Client, 34)
	for i := range clients {
		clients[i], err = replication.NewClient(g.Game, ecs.NewWorld(), srv.Connect(), nil)
		require.NoError(t, err)
	}
	for tick := range 30 {
		now := time.Unix(0, 0).Add(time.Duration(tick) * time.Second / 60)
		for _, c := range clients {
			require.NoError(t, c.Update(now))
		}
		require.NoError(t, srv.Update(now))
	}
	bits, total := byName(in.Report().Sent)
	for p := range srv.Peers() {
		total -= 8 * p.Stats().Sent.Payload
	}
	assert.Zero(t, total)
	assert.Positive(t, bits["Aim.Angle"])
	assert.NotContains(t, bits, "stale or malformed")
}

func TestDamagedDatagramsStillAddUp(t *testing.T) {
	g, server, players := playBusyMatch(t, slow)
	random := rand.New(rand.NewPCG(3, 4))
	for _, in := range []*Inspector{server, players[0].Inspector} {
		tap := in.side.sessions()[0].link.Tap
		measure := tap.Received
		var datagrams [][]byte
		tap.Received = func(d []byte) { datagrams = append(datagrams, append([]byte{}, d...)) }
		g.life.Get(players[1].serverEntry).Motto += "!"
		g.Run(time.Second)
		clear(in.bandwidth.received.Totals)
		var bytes int64
		for range 2000 {
			d := append([]byte{}, datagrams[random.IntN(len(datagrams))]...)
			for range 1 + random.IntN(3) {
				d[random.IntN(len(d))] = byte(random.Uint32())
			}
			d = d[:len(d)-random.IntN(2)*random.IntN(len(d))]
			measure(d)
			bytes += int64(len(d))
		}
		costs := costsOf(in.bandwidth.received)
		bits, total := byName(costs)
		assert.Equal(t, 8*bytes, total)
		assert.Positive(t, bits["stale or malformed"])
	}
}
