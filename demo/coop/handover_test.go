//go:build !js

package coop

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/demo/internal/handover"
	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/replication/transport"
)

const (
	frameTime = time.Second / 60
	// crashTimeout stands in for UDP's, since a simulated connection never times out.
	crashTimeout = 2 * time.Second
)

// party is bots that can each host. Each listens on a simulated network of its own, and all those keep the same time.
type party struct {
	t       *testing.T
	seed    uint64
	now     time.Time
	members []*member
}

type member struct {
	*handover.Player
	at      handover.Endpoint
	network *netsim.Network
	conn    *netsim.Conn // the last that it has dialed
	err     error        // once it is set, the member is no longer updated

	loadedTick int64     // at which its server started
	loaded     score     // with which its server started
	arrivedAs  heroState // when its newest client was given its hero
	lastSeenAt *vec
}

// heroState is what a player has, on its own client.
type heroState struct {
	id     ecs.PeerID
	pose   Pose
	vitals vitalsData
}

func stateOf(c *replication.Client) heroState {
	me, _ := c.Mine(hero)
	return heroState{c.ID(), *pose.Get(me), *vitals.Get(me)}
}

// loopbackListener gives simulated connections an IP address, which a successor must have.
type loopbackListener struct{ transport.Listener }

type loopbackConn struct{ transport.Conn }

func (l loopbackListener) Accept() (transport.Conn, error) {
	conn, err := l.Listener.Accept()
	if conn == nil {
		return nil, err
	}
	return loopbackConn{conn}, nil
}

func (c loopbackConn) Info() transport.Info {
	info := c.Conn.Info()
	info.Remote = "127.0.0.1:1"
	return info
}

// newParty starts a game of some bots, of which the first hosts, and plays for a while.
func newParty(t *testing.T, seed uint64, size int) *party {
	p := &party{t: t, seed: seed}
	for range size {
		p.add(0)
	}
	p.run(8*time.Second + time.Duration(seed)*170*time.Millisecond) // each seed ends at another moment between two saves
	return p
}

// add lets a bot join the member with an index. The first one hosts.
func (p *party) add(host int) {
	n := uint64(len(p.members))
	m := &member{
		at:      handover.Endpoint{Address: fmt.Sprint("127.0.0.1:", 1000+n), ServerKey: []byte{byte(n)}},
		network: netsim.NewNetwork(100*p.seed+n, targetNetwork),
	}
	opts := handover.Options{
		Name: fmt.Sprint("bot ", n), Listener: loopbackListener{m.network.Listener()}, At: m.at,
		Server: replication.ServerOptions{MaxPlayers: 4},
		Dial: func(to handover.Endpoint) (transport.Conn, error) {
			i := slices.IndexFunc(p.members, func(other *member) bool { return other.at.Address == to.Address })
			if p.members[i].err != nil {
				return nil, transport.ErrClosed
			}
			m.conn = p.members[i].network.Dial()
			return m.conn, nil
		},
		SetUp: func(srv *replication.Server) {
			setUpServer(srv)
			m.loadedTick, m.loaded = srv.Tick(), scoreOf(srv)
		},
		Play: func(c *replication.Client) func() {
			c.OnSpawn(func(e *donburi.Entry) {
				if ecs.IsMine(e) && e.HasComponent(hero) {
					m.arrivedAs = heroState{c.ID(), *pose.Get(e), *vitals.Get(e)}
				}
			})
			return newBot(c, 100*p.seed+n)
		},
	}
	var err error
	if n == 0 {
		p.now = m.network.Now()
		m.Player, err = kit.Games["coop"].Handover.Host(opts)
	} else {
		m.Player, err = kit.Games["coop"].Handover.Join(p.members[host].at.Address, opts)
	}
	require.NoError(p.t, err)
	p.members = append(p.members, m)
	p.until(m.IsPlaying)
}

func (p *party) step() {
	p.now = p.now.Add(frameTime)
	for _, m := range p.members {
		m.network.Advance(frameTime)
	}
	for _, m := range p.members {
		if m.err == nil {
			m.err = m.Update(p.now)
			p.checkNoJump(m)
		}
	}
}

// checkNoJump fails if a player's hero has moved further than it can walk, as it would back to a save's pose.
func (p *party) checkNoJump(m *member) {
	me, ok := m.Client().Mine(hero)
	if !ok {
		return
	}
	at, respawned := pose.Get(me).Pos, vitals.Get(me).Shield > 0
	if m.lastSeenAt != nil && !respawned {
		require.Less(p.t, distance(*m.lastSeenAt, at), float32(0.5))
	}
	m.lastSeenAt = &at
}

func (p *party) run(d time.Duration) {
	for range d / frameTime {
		p.step()
	}
}

// until plays until a condition holds, and returns how long that took.
func (p *party) until(holds func() bool) time.Duration {
	p.t.Helper()
	start := p.now
	for !holds() {
		require.Less(p.t, p.now.Sub(start), 30*time.Second, "the condition did not come about")
		p.step()
	}
	return p.now.Sub(start)
}

// crash silences a host, and returns when its guests' connections time out.
func (p *party) crash(host *member, guests []*member) {
	host.err = transport.ErrClosed
	p.run(crashTimeout)
	for _, m := range guests {
		m.conn.Break()
	}
}

// awaitHandover plays until the first of some guests hosts them all in a running game, and checks that each has kept its hero.
func (p *party) awaitHandover(guests []*member) time.Duration {
	old := map[*member]*replication.Client{}
	for _, m := range guests {
		old[m] = m.Client()
	}
	took := p.until(func() bool {
		return !slices.ContainsFunc(guests, func(m *member) bool {
			require.NoError(p.t, m.err)
			return m.Client() == old[m] || !m.IsPlaying()
		})
	})
	srv := guests[0].Server()
	require.NotNil(p.t, srv)
	// A client runs ahead, so it may start a little before the server.
	assert.Less(p.t, p.until(func() bool { return srv.Speed() > 0 }), 300*time.Millisecond, "it was shown a game that did not run")
	p.step()
	for _, m := range guests {
		assert.Equal(p.t, stateOf(old[m]), m.arrivedAs)
	}
	return took
}

// score is what the players have achieved, as a server has it.
type score struct {
	siege  Siege
	badges map[ecs.PeerID]Badge
	health int // of all enemies
}

func scoreOf(srv *replication.Server) score {
	s := score{siege: *siege.Get(srv.World()), badges: map[ecs.PeerID]Badge{}}
	for e := range ecs.All(srv.World(), hero) {
		s.badges[ecs.Owner(e)] = *badge.Get(e)
	}
	for e := range ecs.All(srv.World(), enemy) {
		s.health += mind.Get(e).Health
	}
	return s
}

func forSeeds(t *testing.T, test func(t *testing.T, seed uint64)) {
	for seed := range uint64(6) {
		if seed == 0 || !testing.Short() {
			t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { test(t, seed) })
		}
	}
}

func TestHostsWhoQuitInTurnLoseNothing(t *testing.T) {
	forSeeds(t, func(t *testing.T, seed uint64) {
		p := newParty(t, seed, 4)
		for i, host := range p.members[:3] {
			guests, srv := p.members[i+1:], host.Server()
			tick := srv.Tick()
			host.Quit(p.now)
			var last score
			took := p.until(func() bool {
				if host.err == nil {
					last = scoreOf(srv)
				}
				return host.err != nil
			})
			require.ErrorIs(t, host.err, handover.ErrLeft)
			took += p.awaitHandover(guests)
			t.Logf("went on after %v", took.Round(time.Millisecond))
			assert.Less(t, took, 5*time.Second)
			assert.Equal(t, tick, guests[0].loadedTick)
			assert.Equal(t, last, guests[0].loaded)
			assert.Len(t, guests[0].loaded.badges, len(guests), "the old host's hero has gone")
			p.run(5 * time.Second)
			assert.Len(t, scoreOf(guests[0].Server()).badges, len(guests), "nobody has a second hero")
			assert.Greater(t, guests[0].Server().Tick(), tick+4*60)
		}
	})
}

func TestHostsWhoCrashInTurnLoseAtMostTwoSecondsEach(t *testing.T) {
	forSeeds(t, func(t *testing.T, seed uint64) {
		p := newParty(t, seed, 4)
		for i, host := range p.members[:2] {
			guests, tick := p.members[i+1:], host.Server().Tick()
			p.crash(host, guests)
			took := p.awaitHandover(guests)
			lost := time.Duration(tick-guests[0].loadedTick) * frameTime
			t.Logf("went on after %v, and lost %v", took.Round(time.Millisecond), lost.Round(time.Millisecond))
			assert.Less(t, took, 5*time.Second)
			assert.LessOrEqual(t, lost, 2*time.Second)
			slain := scoreOf(guests[0].Server()).siege.Slain
			p.run(16 * time.Second) // beyond Grace
			after := scoreOf(guests[0].Server())
			assert.Len(t, after.badges, len(guests))
			assert.Greater(t, after.siege.Slain, slain)
		}
	})
}

func TestANewcomerGetsThePlaceOfAHostWhoQuit(t *testing.T) {
	p := newParty(t, 1, 4)
	p.members[0].Quit(p.now)
	p.awaitHandover(p.members[1:])
	p.add(1)
	assert.Len(t, scoreOf(p.members[1].Server()).badges, 4)
}

func TestAHostFindsAnotherSuccessorWhileItQuits(t *testing.T) {
	p := newParty(t, 1, 4)
	tick := p.members[0].Server().Tick()
	p.members[0].Quit(p.now)
	p.members[1].Quit(p.now)
	p.awaitHandover(p.members[2:])
	assert.Equal(t, tick, p.members[2].loadedTick)
}

func TestAGuestWhoseLineBrokeReturnsToItsHost(t *testing.T) {
	p := newParty(t, 1, 3)
	guest := p.members[2]
	old := guest.Client()
	guest.conn.Break()
	p.until(func() bool { return guest.Client() != old && guest.IsPlaying() })
	assert.Equal(t, old.ID(), guest.Client().ID())
	assert.Nil(t, p.members[1].Server())
	assert.Len(t, scoreOf(p.members[0].Server()).badges, 3)
}

func TestTheGameEndsIfHostAndSuccessorCrashTogether(t *testing.T) {
	p := newParty(t, 1, 3)
	p.members[1].err = transport.ErrClosed
	p.crash(p.members[0], p.members[2:])
	p.step()
	assert.ErrorIs(t, p.members[2].err, handover.ErrNoHost)
}

func TestAHostAloneQuitsAtOnce(t *testing.T) {
	p := newParty(t, 1, 1)
	p.members[0].Quit(p.now)
	p.step()
	assert.ErrorIs(t, p.members[0].err, handover.ErrLeft)
}

func TestNoHeroIsHurtWhileANewHostWaitsForAPlayer(t *testing.T) {
	p := newParty(t, 1, 4)
	p.members[3].err = transport.ErrClosed
	p.crash(p.members[0], p.members[1:3])
	p.run(1800 * time.Millisecond)
	for _, m := range p.members[1:3] {
		assert.False(t, m.IsPlaying())
		assert.Equal(t, m.arrivedAs, stateOf(m.Client()))
	}
	assert.Equal(t, p.members[1].loadedTick, p.members[1].Server().Tick())
	assert.Less(t, p.until(p.members[2].IsPlaying), time.Second)
}
