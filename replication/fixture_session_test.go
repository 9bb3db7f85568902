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
	// guestSpot is where a guest stands, and guestStride how it walks: by one unit a tick at most.
	guestSpot struct {
		X float32 `net:"min=-30000,max=30000,step=1/64"`
	}
	guestStride struct {
		X float32 `net:"min=-1,max=1,step=1/64"`
	}
	// memo is the body of every message.
	memo struct {
		N     int
		About donburi.Entity
		Data  []byte
	}
	memoType = ecs.MessageType[memo]
)

// party is a game of guests who walk and talk, and a match of it once it has begun.
type party struct {
	*netsim.Match
	t      testing.TB
	game   *ecs.Game
	spot   *donburi.ComponentType[guestSpot]
	stride *donburi.ComponentType[guestStride]
	ask    *ecs.RequestType[memo, string]

	ordered, aside, unordered, unreliable, newest *memoType

	// each runs on the server in every tick.
	each func(*ecs.Tick)
	// left is why each player has gone.
	left map[ecs.PeerID]error
}

var (
	fairWeather = netsim.Conditions{RTT: 100 * time.Millisecond}
	foulWeather = netsim.Conditions{RTT: 100 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.3, Duplicate: 0.1, Reorder: 0.1}
)

const partyFrame = time.Second / 60

// planParty declares the game, and leaves it open for more.
func planParty(t testing.TB, opts ...ecs.GameOption) *party {
	g := ecs.NewGame("party", opts...)
	p := &party{
		t: t, game: g, left: map[ecs.PeerID]error{},
		spot:       ecs.Component[guestSpot](g, ecs.ServerAuthoritative, ecs.Predicted),
		stride:     ecs.Input[guestStride](g),
		ask:        ecs.Request[memo, string](g),
		ordered:    ecs.Message[memo](g, ecs.Ordered, ecs.Name("ordered")),
		aside:      ecs.Message[memo](g, ecs.Ordered, ecs.Name("aside"), ecs.Channel("aside")),
		unordered:  ecs.Message[memo](g, ecs.Unordered, ecs.Name("unordered")),
		unreliable: ecs.Message[memo](g, ecs.Unreliable, ecs.Name("unreliable")),
		newest:     ecs.Message[memo](g, ecs.Sequenced, ecs.Name("newest")),
	}
	g.AddSystem(func(t *ecs.Tick) {
		for e := range t.Each(p.spot, p.stride) {
			p.spot.Get(e).X += p.stride.Get(e).X
		}
	})
	g.AddServerSystem(func(t *ecs.Tick) {
		if p.each != nil {
			p.each(t)
		}
	})
	return p
}

func throwParty(t testing.TB, weather netsim.Conditions) *party {
	return planParty(t).begin(netsim.Options{Conditions: weather})
}

func (p *party) begin(opts netsim.Options) *party {
	p.Match = netsim.NewMatch(p.t, p.game, &opts)
	p.welcome(p.Server)
	return p
}

func (p *party) welcome(srv *replication.Server) {
	srv.OnJoin(func(peer *replication.Peer) { srv.Spawn(peer, p.spot, p.stride) })
	srv.OnLeave(func(peer *replication.Peer, why error) {
		require.NotContains(p.t, p.left, peer.ID(), "a player left twice")
		p.left[peer.ID()] = why
	})
}

// guest joins a player, and waits until it has its entity.
func (p *party) guest() *netsim.Player {
	g := p.Join(nil)
	p.Until(func() bool { return p.mine(g.Client) != nil })
	return g
}

// client is a player whom the test itself must update.
func (p *party) client(conn transport.Conn) *replication.Client {
	c, err := replication.NewClient(p.game, ecs.NewWorld(), conn, nil)
	require.NoError(p.t, err)
	return c
}

// drive lets time pass, and calls frame 60 times a second.
func (p *party) drive(d time.Duration, frame func(now time.Time)) {
	for range d / partyFrame {
		p.Run(partyFrame)
		frame(p.Network.Now())
	}
}

func (p *party) mine(c *replication.Client) *donburi.Entry {
	e, _ := c.Mine(p.stride)
	return e
}

// walk sets a player's input, if it has its entity yet.
func (p *party) walk(c *replication.Client, x float32) {
	if me := p.mine(c); me != nil {
		p.stride.SetValue(me, guestStride{x})
	}
}

// avatar returns the server's copy of a player's entity.
func (p *party) avatar(c *replication.Client) *donburi.Entry {
	e, ok := p.Server.Entry(ecs.ID(p.mine(c)))
	require.True(p.t, ok)
	return e
}

func (p *party) peer(c *replication.Client) *replication.Peer {
	peer, ok := p.Server.Peer(c.ID())
	require.True(p.t, ok)
	return peer
}

// prop spawns an entity of nobody's.
func (p *party) prop() *donburi.Entry { return p.Server.Spawn(nil, p.spot) }

func (p *party) say(m *memoType, from ecs.Side, to ecs.Address, n int) {
	p.t.Helper()
	require.NoError(p.t, m.Send(from, to, memo{N: n}))
}

// once runs f in the server's next tick.
func (p *party) once(f func(*ecs.Tick)) {
	p.each = func(t *ecs.Tick) {
		p.each = nil
		f(t)
	}
	p.Until(func() bool { return p.each == nil })
}

// memoLog is the numbers of the memos that a side has got.
type memoLog struct{ got []int }

func logMemos(side ecs.Side, types ...*memoType) *memoLog {
	l := new(memoLog)
	for _, m := range types {
		m.On(side, func(_ *ecs.Tick, r ecs.Received[memo]) { l.got = append(l.got, r.Value.N) })
	}
	return l
}

func (l *memoLog) has(n int) func() bool { return func() bool { return len(l.got) >= n } }
func (l *memoLog) sorted() []int         { return slices.Sorted(slices.Values(l.got)) }

func memoNumbers(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// memoRoute is one direction between the server and a guest.
type memoRoute struct {
	*party
	player   *netsim.Player
	from, to ecs.Side
	address  ecs.Address
}

// eachMemoRoute runs a test toward the server, and toward a client.
func eachMemoRoute(t *testing.T, opts netsim.Options, test func(*testing.T, memoRoute)) {
	for _, direction := range []string{"up", "down"} {
		t.Run(direction, func(t *testing.T) {
			p := planParty(t).begin(opts)
			g := p.guest()
			if direction == "up" {
				test(t, memoRoute{p, g, g.Client, p.Server, ecs.ToServer()})
			} else {
				test(t, memoRoute{p, g, p.Server, g.Client, ecs.ToPeer(g.ID())})
			}
		})
	}
}

func (r memoRoute) post(m *memoType, n int) { r.say(m, r.from, r.address, n) }

// forgingConn sends what forge makes of a copy of each datagram.
type forgingConn struct {
	transport.Conn
	forge func(datagram []byte) []byte
}

func (c forgingConn) Send(datagram []byte) error { return c.Conn.Send(c.forge(slices.Clone(datagram))) }
