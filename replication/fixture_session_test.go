package replication_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/replication/transport"
)

type (
	// playerPosition is where a player stands. playerVelocity is its input: one unit a tick at most.
	playerPosition struct {
		X float32 `net:"min=-30000,max=30000,step=1/64"`
	}
	playerVelocity struct {
		X float32 `net:"min=-1,max=1,step=1/64"`
	}
	// messageBody is the body of every message.
	messageBody struct {
		N     int
		About donburi.Entity
		Data  []byte
	}
	messageType = ecs.MessageType[messageBody]
)

// walkMatch is a game whose players walk and send messages, and a match of it once start has been called.
type walkMatch struct {
	*netsim.Match
	t        testing.TB
	game     *ecs.Game
	position *donburi.ComponentType[playerPosition]
	velocity *donburi.ComponentType[playerVelocity]
	request  *ecs.RequestType[messageBody, string]

	ordered, chat, unordered, unreliable, sequenced *messageType

	// everyTick runs on the server in every tick.
	everyTick func(*ecs.Tick)
	// left is why each player has gone.
	left map[ecs.PeerID]error
}

var (
	cleanNet   = netsim.Conditions{RTT: 100 * time.Millisecond}
	lossyNet   = netsim.Conditions{RTT: 100 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.3, Duplicate: 0.1, Reorder: 0.1}
	jitteryNet = netsim.Conditions{RTT: 100 * time.Millisecond, Jitter: 40 * time.Millisecond, Loss: 0.2, Duplicate: 0.1, Reorder: 0.1}
)

const frameTime = time.Second / 60

// declareWalkGame declares the game, and leaves it open for more.
func declareWalkGame(t testing.TB, opts ...ecs.GameOption) *walkMatch {
	g := ecs.NewGame("walk", opts...)
	m := &walkMatch{
		t: t, game: g, left: map[ecs.PeerID]error{},
		position:   ecs.Component[playerPosition](g, ecs.ServerAuthoritative, ecs.Predicted),
		velocity:   ecs.Input[playerVelocity](g),
		request:    ecs.Request[messageBody, string](g),
		ordered:    ecs.Message[messageBody](g, ecs.Ordered, ecs.Name("ordered")),
		chat:       ecs.Message[messageBody](g, ecs.Ordered, ecs.Name("chat"), ecs.Channel("chat")),
		unordered:  ecs.Message[messageBody](g, ecs.Unordered, ecs.Name("unordered")),
		unreliable: ecs.Message[messageBody](g, ecs.Unreliable, ecs.Name("unreliable")),
		sequenced:  ecs.Message[messageBody](g, ecs.Sequenced, ecs.Name("sequenced")),
	}
	g.AddSystem(func(t *ecs.Tick) {
		for e := range t.Each(m.position, m.velocity) {
			m.position.Get(e).X += m.velocity.Get(e).X
		}
	})
	g.AddServerSystem(func(t *ecs.Tick) {
		if m.everyTick != nil {
			m.everyTick(t)
		}
	})
	return m
}

func startWalkMatch(t testing.TB, conditions netsim.Conditions) *walkMatch {
	return declareWalkGame(t).start(netsim.Options{Conditions: conditions})
}

func (m *walkMatch) start(opts netsim.Options) *walkMatch {
	m.Match = netsim.NewMatch(m.t, m.game, &opts)
	m.trackPlayers(m.Server)
	return m
}

func (m *walkMatch) trackPlayers(srv *replication.Server) {
	srv.OnJoin(func(peer *replication.Peer) { srv.Spawn(peer, m.position, m.velocity) })
	srv.OnLeave(func(peer *replication.Peer, why error) {
		require.NotContains(m.t, m.left, peer.ID(), "a player left twice")
		m.left[peer.ID()] = why
	})
}

// addPlayer joins a player, and waits until it has its entity.
func (m *walkMatch) addPlayer() *netsim.Player {
	p := m.Join(nil)
	m.Until(func() bool { return m.mine(p.Client) != nil })
	return p
}

// newClient is a player whom the test itself must update.
func (m *walkMatch) newClient(conn transport.Conn) *replication.Client {
	c, err := replication.NewClient(m.game, ecs.NewWorld(), conn, nil)
	require.NoError(m.t, err)
	return c
}

// runFrames lets time pass, and calls frame 60 times a second.
func (m *walkMatch) runFrames(d time.Duration, frame func(now time.Time)) {
	for range d / frameTime {
		m.Run(frameTime)
		frame(m.Network.Now())
	}
}

func (m *walkMatch) mine(c *replication.Client) *donburi.Entry {
	e, _ := c.Mine(m.velocity)
	return e
}

// walk sets a player's input, if it has its entity yet.
func (m *walkMatch) walk(c *replication.Client, x float32) {
	if me := m.mine(c); me != nil {
		m.velocity.SetValue(me, playerVelocity{x})
	}
}

// avatar returns the server's copy of a player's entity.
func (m *walkMatch) avatar(c *replication.Client) *donburi.Entry {
	e, ok := m.Server.Entry(ecs.ID(m.mine(c)))
	require.True(m.t, ok)
	return e
}

func (m *walkMatch) peer(c *replication.Client) *replication.Peer {
	peer, ok := m.Server.Peer(c.ID())
	require.True(m.t, ok)
	return peer
}

// spawnUnowned spawns an entity of nobody's.
func (m *walkMatch) spawnUnowned() *donburi.Entry { return m.Server.Spawn(nil, m.position) }

func (m *walkMatch) send(msg *messageType, from ecs.Side, to ecs.Address, n int) {
	m.t.Helper()
	require.NoError(m.t, msg.Send(from, to, messageBody{N: n}))
}

// inNextTick runs f in the server's next tick.
func (m *walkMatch) inNextTick(f func(*ecs.Tick)) {
	m.everyTick = func(t *ecs.Tick) {
		m.everyTick = nil
		f(t)
	}
	m.Until(func() bool { return m.everyTick == nil })
}

// messageLog records the N of each message that a side receives.
type messageLog struct{ got []int }

func logMessages(side ecs.Side, types ...*messageType) *messageLog {
	l := new(messageLog)
	for _, m := range types {
		m.On(side, func(_ *ecs.Tick, r ecs.Received[messageBody]) { l.got = append(l.got, r.Value.N) })
	}
	return l
}

func (l *messageLog) has(n int) func() bool { return func() bool { return len(l.got) >= n } }
func (l *messageLog) sorted() []int         { return slices.Sorted(slices.Values(l.got)) }

func numbersBelow(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// route is one direction between the server and a player.
type route struct {
	*walkMatch
	player   *netsim.Player
	from, to ecs.Side
	address  ecs.Address
}

// eachRoute runs a test toward the server, and toward a client.
func eachRoute(t *testing.T, opts netsim.Options, test func(*testing.T, route)) {
	for _, direction := range []string{"up", "down"} {
		t.Run(direction, func(t *testing.T) {
			m := declareWalkGame(t).start(opts)
			p := m.addPlayer()
			if direction == "up" {
				test(t, route{m, p, p.Client, m.Server, ecs.ToServer()})
			} else {
				test(t, route{m, p, m.Server, p.Client, ecs.ToPeer(p.ID())})
			}
		})
	}
}

func (r route) sendNumber(m *messageType, n int) { r.send(m, r.from, r.address, n) }

// forgingConn sends what forge makes of a copy of each datagram.
type forgingConn struct {
	transport.Conn
	forge func(datagram []byte) []byte
}

func (c forgingConn) Send(datagram []byte) error { return c.Conn.Send(c.forge(slices.Clone(datagram))) }
