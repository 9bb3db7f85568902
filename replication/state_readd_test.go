package replication_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/shorttest"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/systems"
)

type charge struct{ Left float32 }

// eachRemovalGap runs a test for each time for which a component can be off its entity, from none to over a snapshot.
func eachRemovalGap(t *testing.T, test func(t *testing.T, gap time.Duration)) {
	for _, gap := range []time.Duration{0, frameTime, 50 * time.Millisecond} {
		t.Run(fmt.Sprint("off for ", gap), func(t *testing.T) { test(t, gap) })
	}
}

var burstyNet = netsim.Conditions{RTT: 100 * time.Millisecond, Jitter: 15 * time.Millisecond, Loss: 0.1, Burst: 2}

func (s scenario) addAgain(e *donburi.Entry, c *donburi.ComponentType[charge], gap time.Duration, left float32) {
	e.RemoveComponent(c)
	s.Run(gap)
	e.AddComponent(c)
	c.Get(e).Left = left
}

func TestAComponentThatIsAddedAgainHasItsNewValue(t *testing.T) {
	for name, options := range shorttest.Named(map[string][]ecs.Option{
		"simulated":     {ecs.ClientSimulated},
		"dead-reckoned": {ecs.ClientSimulated, systems.Simulate(func(*charge, float32) {}, 0.01)},
		"owner's":       {ecs.ClientAuthoritative},
		"predicted":     {ecs.Predicted},
		"interpolated":  nil,
		"latest":        {ecs.Latest},
	}) {
		t.Run(name, func(t *testing.T) {
			eachRemovalGap(t, func(t *testing.T, gap time.Duration) {
				game := ecs.NewGame("charges")
				c := ecs.Component[charge](game, options...)
				s := newScenario(t, game, burstyNet)
				owner, observer := s.addPlayer(), s.addPlayer()
				e := s.Server.Spawn(s.peer(owner), c)
				s.Converge()
				for round := range 40 {
					want := float32(10 * (round + 1))
					s.addAgain(e, c, gap, want)
					s.Run(time.Second + frameTime)
					require.Equal(t, want, c.Get(e).Left, "on the server")
					require.InDelta(t, want, c.Get(s.copyOf(owner, e)).Left, 0.1, "for its owner")
					require.InDelta(t, want, c.Get(s.copyOf(observer, e)).Left, 0.1, "for an observer")
				}
			})
		})
	}
}

func TestAddingASimulatedComponentAgainRestartsItAlone(t *testing.T) {
	eachRemovalGap(t, func(t *testing.T, gap time.Duration) {
		game := ecs.NewGame("charges")
		fuse := ecs.Component[charge](game, ecs.Name("fuse"), ecs.ClientSimulated)
		glow := ecs.Component[charge](game, ecs.Name("glow"), ecs.ClientSimulated)
		s := newScenario(t, game, burstyNet)
		e := s.Server.Spawn(nil, fuse, glow)
		p := s.addPlayer()
		shown, changes := s.copyOf(p, e), 0
		p.OnChange(fuse, func(*donburi.Entry) { changes++ })
		for round := range 20 {
			fuse.Get(shown).Left, glow.Get(shown).Left = 1, 2
			s.Run(time.Second / 4)
			changes = 0
			s.addAgain(e, fuse, gap, 9) // the same value each time
			if round%2 == 0 {
				ecs.SetOwner(e, ecs.PeerID(round/2%2)*p.ID()) // which gives it a new header too
			}
			s.Run(time.Second)
			require.InDelta(t, 9, fuse.Get(shown).Left, 0.01)
			require.InDelta(t, 2, glow.Get(shown).Left, 0.01)
			require.Positive(t, changes)
		}
	})
}

func TestAnInputThatIsAddedAgainStartsFromItsDefault(t *testing.T) {
	eachRemovalGap(t, func(t *testing.T, gap time.Duration) {
		game := ecs.NewGame("charges")
		keys := ecs.Input[charge](game)
		s := newScenario(t, game, burstyNet)
		p := s.addPlayer()
		e := s.Server.Spawn(s.peer(p), keys)
		s.Converge()
		for range 20 {
			keys.Get(s.copyOf(p, e)).Left = 1
			s.Run(time.Second)
			require.EqualValues(t, 1, keys.Get(e).Left, "the owner's input arrives")
			s.addAgain(e, keys, gap, 0)
			s.Run(time.Second + frameTime)
			require.Zero(t, keys.Get(e).Left, "on the server")
			require.Zero(t, keys.Get(s.copyOf(p, e)).Left, "on the client")
		}
	})
}

func TestSettingASimulatedComponentIsOnlyAWrite(t *testing.T) {
	game := ecs.NewGame("charges")
	fuse := ecs.Component[charge](game, ecs.ClientSimulated)
	s := newScenario(t, game, cleanNet)
	e := s.Server.Spawn(nil, fuse)
	p := s.addPlayer()
	fuse.Set(e, &charge{9})
	s.Run(time.Second)
	assert.Zero(t, fuse.Get(s.copyOf(p, e)).Left)
}
