package systems_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/systems"
)

type (
	Flat   struct{ At Vec2 }
	Solid  struct{ At components.Vec3 }
	Team   struct{ Number uint8 }
	Mount  struct{ On donburi.Entity }
	Ledger struct {
		Public  int32
		Private int32 `net:"owner"`
	}
)

const viewRadius, viewMargin = 10, 2

// interestGame has no systems, and uses every type of interest rule.
var (
	interestGame = ecs.NewGame("land")
	flat         = ecs.Component[Flat](interestGame, systems.Nearby("At", viewRadius, viewMargin))
	solid        = ecs.Component[Solid](interestGame, systems.Nearby("At", viewRadius, viewMargin))
	team         = ecs.Component[Team](interestGame, systems.Group("Number"))
	mount        = ecs.Component[Mount](interestGame, systems.Parent("On"))
	ledger       = ecs.Component[Ledger](interestGame)
)

// interestRig is a match of interestGame.
type interestRig struct{ *netsim.Match }

func newInterestRig(t *testing.T, c netsim.Conditions, opts *replication.ServerOptions) interestRig {
	return interestRig{netsim.NewMatch(t, interestGame, &netsim.Options{Conditions: c, Seed: 1, Server: opts})}
}

// joinWith joins a player that owns an entity with the components.
func (c interestRig) joinWith(components ...donburi.IComponentType) (*netsim.Player, *donburi.Entry) {
	p := c.Join(nil)
	c.Until(func() bool { return p.ID() != ecs.Nobody })
	peer, _ := c.Server.Peer(p.ID())
	return p, c.Server.Spawn(peer, components...)
}

func (c interestRig) spawnAt(x float32, more ...donburi.IComponentType) *donburi.Entry {
	e := c.Server.Spawn(nil, append(more, flat, ledger)...)
	flat.Get(e).At.X = x
	return e
}

// sees lets the match converge, and says which of some entities a player has.
func (c interestRig) sees(p *netsim.Player, entries ...*donburi.Entry) (seen []bool) {
	c.Converge()
	for _, e := range entries {
		_, ok := p.Entry(ecs.ID(e))
		seen = append(seen, ok)
	}
	return seen
}

func TestAnEntityComesWithinTheRadiusAndGoesBeyondTheMargin(t *testing.T) {
	c := newInterestRig(t, bad, nil)
	p, _ := c.joinWith(flat)
	e := c.spawnAt(0)
	var seen []bool
	for _, x := range []float32{11, 9.9, 11.9, 12.1, 10.1, -10} {
		flat.Get(e).At.X = x
		seen = append(seen, c.sees(p, e)...)
	}
	assert.Equal(t, []bool{false, true, true, false, false, true}, seen)
}

func TestTheGridFindsWhatComparingEveryPairDoes(t *testing.T) {
	c, random := newInterestRig(t, netsim.Conditions{}, nil), rand.New(rand.NewPCG(1, 2))
	anywhere := func() components.Vec3 {
		return components.Vec3{X: 60*random.Float32() - 30, Y: 60*random.Float32() - 30, Z: 60*random.Float32() - 30}
	}
	p, eye := c.joinWith(solid)
	solid.Get(eye).At = anywhere().Scale(0.5)
	var entries []*donburi.Entry
	var near []bool
	for i := range 4000 {
		e, at := c.Server.Spawn(nil, []donburi.IComponentType{solid, flat}[i%2]), anywhere()
		entries = append(entries, e)
		if i%2 == 0 {
			solid.Get(e).At = at
		} else {
			flat.Get(e).At, at.Z = Vec2{X: at.X, Y: at.Y}, solid.Get(eye).At.Z
		}
		near = append(near, at.Sub(solid.Get(eye).At).Len() <= viewRadius)
	}
	assert.Equal(t, near, c.sees(p, entries...))
	assert.Contains(t, near, true)
}

func TestATeamSeesItsOwnAnywhereAndOthersNearby(t *testing.T) {
	c := newInterestRig(t, bad, nil)
	p, me := c.joinWith(flat, team)
	farAlly, nearFoe, farFoe, plan, foesPlan := c.spawnAt(99, team), c.spawnAt(5, team), c.spawnAt(99, team), c.Server.Spawn(nil, team), c.Server.Spawn(nil, team)
	for _, e := range []*donburi.Entry{me, farAlly, plan} {
		team.Get(e).Number = 1
	}
	assert.Equal(t, []bool{true, true, false, true, false}, c.sees(p, farAlly, nearFoe, farFoe, plan, foesPlan))
	team.Get(me).Number = 0
	assert.Equal(t, []bool{false, true, true, false, true}, c.sees(p, farAlly, nearFoe, farFoe, plan, foesPlan))
}

func TestWhatIsGlobalOrHasNoPlaceIsSeenFromAnywhere(t *testing.T) {
	c := newInterestRig(t, bad, nil)
	p, _ := c.joinWith(ledger)
	assert.Equal(t, []bool{true, true, false}, c.sees(p, c.spawnAt(99, systems.Global), c.Server.Spawn(nil, ledger), c.spawnAt(0)))
}

func TestAGlobalMemberShowsItsFamilyUnlessTheRuleHidesIt(t *testing.T) {
	c := newInterestRig(t, bad, nil)
	p, _ := c.joinWith(flat)
	ship, bearer, mate, flag := c.spawnAt(99), c.spawnAt(99, mount), c.spawnAt(99, mount), c.spawnAt(99, mount, systems.Global)
	mount.Get(bearer).On, mount.Get(mate).On, mount.Get(flag).On = ship.Entity(), ship.Entity(), bearer.Entity()
	assert.Equal(t, []bool{true, true, true, true}, c.sees(p, ship, bearer, mate, flag))
	c.Server.SetView(func(_ *replication.Peer, e *donburi.Entry) bool { return e != ship })
	assert.Equal(t, []bool{false, false, false, false}, c.sees(p, ship, bearer, mate, flag))
	c.Server.SetView(nil)
	mount.Get(flag).On = donburi.Null
	assert.Equal(t, []bool{false, false, false, true}, c.sees(p, ship, bearer, mate, flag))
}

func TestAWatcherLooksFromWhatItWatches(t *testing.T) {
	c := newInterestRig(t, bad, nil)
	p, _ := c.joinWith(ledger)
	star, extra, other := c.spawnAt(100), c.spawnAt(105), c.spawnAt(0)
	peer, _ := c.Server.Peer(p.ID())
	peer.Watch(star.Entity())
	assert.Equal(t, []bool{true, true, false}, c.sees(p, star, extra, other))
}

func TestAlliesShareWhatTheyOwnAndWhatIsNearIt(t *testing.T) {
	c := newInterestRig(t, bad, nil)
	p, _ := c.joinWith(flat)
	ally, base := c.joinWith(flat, ledger)
	third, camp := c.joinWith(flat)
	flat.Get(base).At.X, flat.Get(camp).At.X = 100, 300
	ledger.Get(base).Private = 7
	nearBase, nearScout, nearCamp := c.spawnAt(105), c.spawnAt(205), c.spawnAt(305)

	ally.Peer().WatchPlayers(third.ID())
	p.Peer().WatchPlayers(p.ID(), ally.ID(), 99)
	assert.Equal(t, []bool{true, true, false, false, false}, c.sees(p, base, nearBase, nearScout, camp, nearCamp), "an ally's ally is not watched")
	shown, _ := p.Replica(base)
	assert.Zero(t, ledger.Get(shown).Private)

	scout := c.Server.Spawn(ally.Peer(), flat)
	flat.Get(scout).At.X = 200
	assert.Equal(t, []bool{true, true}, c.sees(p, scout, nearScout), "a later entity counts")
	ecs.SetOwner(scout, third.ID())
	assert.Equal(t, []bool{false, false}, c.sees(p, scout, nearScout))

	p.Peer().WatchPlayers(third.ID())
	assert.Equal(t, []bool{false, true, true}, c.sees(p, nearBase, nearScout, nearCamp))
	third.Peer().Kick("enough")
	third.Leave()
	assert.Equal(t, []bool{false, false}, c.sees(p, nearScout, nearCamp))
}

func TestTheGamesRuleIsAskedOnlyAboutWhatIsNear(t *testing.T) {
	c := newInterestRig(t, bad, nil)
	p, _ := c.joinWith(flat)
	shown, cloaked, distant := c.spawnAt(1), c.spawnAt(2), c.spawnAt(99)
	c.Server.SetView(func(_ *replication.Peer, e *donburi.Entry) bool {
		assert.NotSame(t, distant, e)
		return e != cloaked
	})
	assert.Equal(t, []bool{true, false, false}, c.sees(p, shown, cloaked, distant))
}

func TestAFamilyComesAndGoesAsOne(t *testing.T) {
	c := newInterestRig(t, jittery, nil)
	p, me := c.joinWith(flat, mount)
	ship, turret, flag := c.spawnAt(99), c.spawnAt(0, mount), c.Server.Spawn(nil, mount)
	mount.Get(turret).On, mount.Get(flag).On = ship.Entity(), turret.Entity()
	assert.Equal(t, []bool{false, false, false}, c.sees(p, ship, turret, flag))

	p.Draw = func() { require.Contains(t, []int{1, 4}, p.World().Len()) }
	for _, x := range []float32{5, 50, 5, 50} {
		flat.Get(ship).At.X = x
		c.Run(time.Second)
		assert.Equal(t, x == 5, p.World().Len() == 4)
	}
	mount.Get(me).On = flag.Entity()
	assert.Equal(t, []bool{true, true, true}, c.sees(p, ship, turret, flag), "a passenger sees its vehicle")

	mount.Get(me).On, mount.Get(turret).On = donburi.Null, flag.Entity()
	assert.Equal(t, []bool{false, true, true}, c.sees(p, ship, turret, flag), "a circle of parents is no family")
}

// hiders are the ways of keeping an entity from a player who is at the origin and in team 0.
var hiders = map[string]func(c interestRig) (e *donburi.Entry, hide func(bool)){
	"distance": func(c interestRig) (*donburi.Entry, func(bool)) {
		e := c.spawnAt(0)
		return e, func(hidden bool) { flat.Get(e).At.X = 99 * oneIf[float32](hidden) }
	},
	"height": func(c interestRig) (*donburi.Entry, func(bool)) {
		e := c.Server.Spawn(nil, solid, ledger)
		return e, func(hidden bool) { solid.Get(e).At.Z = 99 * oneIf[float32](hidden) }
	},
	"group": func(c interestRig) (*donburi.Entry, func(bool)) {
		e := c.Server.Spawn(nil, team, ledger)
		return e, func(hidden bool) { team.Get(e).Number = oneIf[uint8](hidden) }
	},
	"parent": func(c interestRig) (*donburi.Entry, func(bool)) {
		e, away := c.Server.Spawn(nil, mount, ledger), c.spawnAt(99)
		return e, func(hidden bool) { mount.Get(e).On = oneIf[donburi.Entity](hidden) * away.Entity() }
	},
	"rule": func(c interestRig) (*donburi.Entry, func(bool)) {
		e := c.spawnAt(0)
		return e, func(hidden bool) {
			c.Server.SetView(func(_ *replication.Peer, other *donburi.Entry) bool { return other != e || !hidden })
		}
	},
}

func oneIf[T ~float32 | ~uint8 | ~uint64](b bool) T {
	if b {
		return 1
	}
	return 0
}

func TestHidingAndShowingLeavesOneCurrentCopy(t *testing.T) {
	for name, hider := range hiders {
		t.Run(name, func(t *testing.T) {
			c := newInterestRig(t, netsim.Conditions{RTT: 200 * ms, Jitter: 40 * ms, Loss: 0.2, Reorder: 0.1}, nil)
			p, _ := c.joinWith(flat, team)
			e, hide := hider(c)
			for i, pause := range []time.Duration{20 * ms, 40 * ms, 100 * ms, 300 * ms, 2000 * ms} {
				for _, hidden := range []bool{true, false, true, false} {
					hide(hidden)
					ledger.SetValue(e, Ledger{ledger.Get(e).Public + 1, 7})
					c.Run(pause)
				}
				require.Equal(t, []bool{true}, c.sees(p, e))
				mine, _ := p.Entry(ecs.ID(e))
				assert.Equal(t, Ledger{Public: int32(4 * (i + 1))}, ledger.GetValue(mine))
				assert.True(t, ecs.IsInterpolated(mine))
				assert.Equal(t, 2, p.World().Len())
			}
		})
	}
}

func TestALateJoinerEndsWithItsOwnView(t *testing.T) {
	for name, hider := range hiders {
		t.Run(name, func(t *testing.T) {
			c := newInterestRig(t, bad, nil)
			hidden, hide := hider(c)
			hide(true)
			_, theirs := c.joinWith(flat, ledger)
			ledger.SetValue(theirs, Ledger{1, 2})
			for tick := range 4 {
				c.Run(time.Duration(tick) * time.Second / 60)
				p, _ := c.joinWith(flat, team)
				require.Equal(t, []bool{false, true}, c.sees(p, hidden, theirs))
				other, _ := p.Entry(ecs.ID(theirs))
				assert.Equal(t, Ledger{Public: 1}, ledger.GetValue(other))
			}
		})
	}
}

func TestWhatIsHiddenLeavesNoTraceInThePackets(t *testing.T) {
	packets := func(hider func(interestRig) (*donburi.Entry, func(bool)), secret int32, opts *replication.ServerOptions) (sent [][]byte) {
		c := newInterestRig(t, bad, opts)
		p, me := c.joinWith(flat, team, ledger)
		e, hide := hider(c)
		hide(true)
		if opts != nil {
			spy, _ := c.joinWith(ledger)
			peer, _ := c.Server.Peer(spy.ID())
			peer.Watch(e.Entity())
		}
		c.Converge()
		p.Conn.Filter(func(toServer bool, datagram []byte) bool {
			if !toServer {
				sent = append(sent, slices.Clone(datagram))
			}
			return true
		})
		for i := range int32(300) {
			ledger.Get(e).Public, ledger.Get(me).Public = secret*i*i, i
			c.Run(time.Second / 30)
		}
		return sent
	}
	for name, hider := range hiders {
		for _, opts := range []*replication.ServerOptions{nil, {FixedCodes: true}} {
			quiet := packets(hider, 0, opts)
			assert.Len(t, quiet, 300, name)
			assert.Equal(t, quiet, packets(hider, 977, opts), name)
		}
	}
}

func TestMistakesInInterestNameTheirMend(t *testing.T) {
	g := ecs.NewGame("wrong")
	ecs.Component[Ledger](g, systems.Parent("Public"), systems.Importance(0), systems.Throttle(-1))
	ecs.Component[Flat](g, systems.Nearby("At.X", 1, 0), systems.Nearby("At", 0, 0), systems.Nearby("At", 1, -1), systems.Group("At"))
	for _, want := range []string{
		"must be a donburi.Entity", "weight is 0", "rate is -1", "a position has two or three", "radius is 0", "margin is -1", "named by an integer",
	} {
		assert.ErrorContains(t, g.Check(), want)
	}
}
