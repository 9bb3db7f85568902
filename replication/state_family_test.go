package replication_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/shorttest"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/systems"
)

type (
	familyTie   struct{ Parent donburi.Entity }
	familyPlace struct{ X, Speed float32 }
	familyLoad  struct{ Data []byte }
)

// familyScenario has one player, who sees each root that is not hidden.
type familyScenario struct {
	scenario
	player *netsim.Player
	tie    *donburi.ComponentType[familyTie]
	load   *donburi.ComponentType[familyLoad]
	places []*donburi.ComponentType[familyPlace] // one for each of familyModes
	hidden map[donburi.Entity]bool
	word   *messageType
}

var familyModes = []string{"interpolated", "latest", "extrapolated", "smoothed", "simulated"}

func newFamilyScenario(t *testing.T, opts netsim.Options) *familyScenario {
	game := ecs.NewGame("families")
	s := &familyScenario{
		tie:    ecs.Component[familyTie](game, ecs.Latest, systems.Parent("Parent")),
		load:   ecs.Component[familyLoad](game, ecs.Latest),
		word:   ecs.Message[messageBody](game, ecs.Ordered),
		hidden: map[donburi.Entity]bool{},
	}
	modes := []ecs.Option{ecs.Interpolated, ecs.Latest, systems.Extrapolate("X", "Speed", time.Second), systems.Smooth(time.Second / 20), ecs.ClientSimulated}
	for i, mode := range modes {
		s.places = append(s.places, ecs.Component[familyPlace](game, ecs.Name(familyModes[i]), mode))
	}
	game.AddServerSystem(func(t *ecs.Tick) {
		for _, place := range s.places {
			for e := range t.All(place) {
				place.Get(e).X += float32(t.Number()*t.Number()%7) / 3
			}
		}
	})
	s.scenario = scenario{netsim.NewMatch(t, game, &opts), t}
	s.Server.SetView(func(_ *replication.Peer, e *donburi.Entry) bool { return !s.hidden[e.Entity()] })
	s.player = s.addPlayer()
	return s
}

// spawn spawns an entity in one of familyModes. The parent may be nil.
func (s *familyScenario) spawn(mode int, parent *donburi.Entry) *donburi.Entry {
	e := s.Server.Spawn(nil, s.places[mode], s.tie)
	if parent != nil {
		s.tie.Get(e).Parent = parent.Entity()
	}
	return e
}

func idsOf(entries ...*donburi.Entry) (ids []ecs.NetID) {
	for _, e := range entries {
		ids = append(ids, ecs.ID(e))
	}
	return ids
}

// shows reports whether the player has a family, and fails if it has a part of it.
func (s *familyScenario) shows(family []ecs.NetID) bool {
	shown := hasEntity(s.player, family[0])
	for _, id := range family {
		if hasEntity(s.player, id) != shown {
			s.t.Fatalf("at %v the player shows the family %v in part: it differs in %d", s.Elapsed(), family, id)
		}
	}
	return shown
}

func TestAFamilyComesAndGoesInOneFrameInEveryMode(t *testing.T) {
	for parentMode := range familyModes {
		for childMode := range familyModes {
			t.Run(familyModes[parentMode]+" with "+familyModes[childMode], func(t *testing.T) {
				s := newFamilyScenario(t, netsim.Options{Conditions: cleanNet})
				parent := s.spawn(parentMode, nil)
				child := s.spawn(childMode, parent)
				family := idsOf(parent, child)
				for _, hide := range []bool{false, true, false} {
					s.hidden[parent.Entity()] = hide
					start := s.Elapsed()
					s.Until(func() bool { return s.shows(family) != hide })
					assert.Less(t, s.Elapsed()-start, 200*time.Millisecond)
					s.Run(time.Second / 4)
				}
				parent.Remove()
				child.Remove()
				s.Until(func() bool { return !s.shows(family) })
			})
		}
	}
}

func TestAFamilyDoesNotDelayThePlayersOwnEntity(t *testing.T) {
	s := newFamilyScenario(t, netsim.Options{Conditions: cleanNet})
	alone, own := s.spawn(0, nil), s.spawn(0, nil)
	ecs.SetOwner(alone, s.player.ID())
	ecs.SetOwner(own, s.player.ID())
	all := []*donburi.Entry{alone, own, s.spawn(0, own)}
	ids := idsOf(all...)
	s.Until(func() bool { return s.shows(ids) })
	for _, e := range all {
		e.Remove()
	}
	s.Until(func() bool { return !s.shows(ids) })
}

func TestFamiliesStayWholeOnABadNetwork(t *testing.T) {
	for name, budget := range map[string]int{"ample": 0, "short": 4000} {
		for seed := range shorttest.Count(uint64(3)) {
			t.Run(fmt.Sprint(name, " budget ", seed), func(t *testing.T) {
				s := newFamilyScenario(t, netsim.Options{Conditions: jitteryNet, Seed: seed, Server: &replication.ServerOptions{Budget: budget}})
				logMessages(s.player.Client, s.word)
				random := rand.New(rand.NewPCG(seed, 0))
				members := make([][]*donburi.Entry, 30)
				for range 4 { // a family's members lie far apart
					for i, earlier := range members {
						var parent *donburi.Entry
						if len(earlier) > 0 {
							parent = earlier[random.IntN(len(earlier))]
						}
						members[i] = append(earlier, s.spawn(random.IntN(len(s.places)), parent))
					}
				}
				donburi.Add(members[0][2], s.load, &familyLoad{randomBytes(1, 1500)}) // too large for a datagram
				var families [][]ecs.NetID
				for _, m := range members {
					families = append(families, idsOf(m...))
				}
				s.player.Draw = func() {
					for _, family := range families {
						s.shows(family)
					}
				}
				var guests []*donburi.Entry // they come and go, and change families
				for range 250 {
					family := members[random.IntN(len(members))]
					member := family[random.IntN(len(family))]
					switch n := random.IntN(8); {
					case n < 4:
						s.hidden[family[0].Entity()] = !s.hidden[family[0].Entity()]
					case n == 4:
						require.NoError(t, s.word.Send(s.Server, ecs.ToEntity(member), messageBody{}))
					case n == 5 || len(guests) == 0:
						guests = append(guests, s.spawn(random.IntN(len(s.places)), member))
					case n == 6:
						s.tie.Get(guests[random.IntN(len(guests))]).Parent = member.Entity()
					default:
						guests[0].Remove()
						guests = guests[1:]
					}
					s.Run(time.Duration(random.IntN(6)) * frameTime)
				}
				s.Converge()
			})
		}
	}
}

func TestFamiliesThatKeepChangingConverge(t *testing.T) {
	for seed := range uint64(8) {
		s := newFamilyScenario(t, netsim.Options{Conditions: jitteryNet, Seed: seed})
		random := rand.New(rand.NewPCG(seed, 0))
		var all []*donburi.Entry
		for step := range 600 {
			for len(all) < 12 {
				all = append(all, s.spawn(random.IntN(len(s.places)), nil))
			}
			i := random.IntN(len(all))
			switch e := all[i]; random.IntN(8) {
			case 0:
				e.Remove()
				all = slices.Delete(all, i, i+1)
			case 1:
				s.tie.Get(e).Parent = donburi.Null
			case 2, 3, 4:
				s.tie.Get(e).Parent = all[random.IntN(len(all))].Entity()
			default:
				s.hidden[e.Entity()] = !s.hidden[e.Entity()]
			}
			s.Run(time.Duration(random.IntN(2)) * frameTime)
			if step%50 == 49 {
				s.Converge()
			}
		}
	}
}

func TestAFamilyIsShownThoughItsNewestChildNeverArrives(t *testing.T) {
	s := newFamilyScenario(t, netsim.Options{Conditions: cleanNet})
	root := s.spawn(0, nil)
	var child *donburi.Entry
	for range 15 {
		if child != nil {
			child.Remove()
		}
		child = s.spawn(0, root)
		donburi.Add(child, s.load, &familyLoad{randomBytes(1, 30000)}) // it has gone before this has arrived
		s.Run(2 * frameTime)
	}
	assert.True(t, hasEntity(s.player, ecs.ID(root)))
}

func TestAFamilyBeyondTheLimitArrives(t *testing.T) {
	s := newFamilyScenario(t, netsim.Options{Conditions: burstyNet})
	family := []*donburi.Entry{s.spawn(0, nil)}
	for range 300 {
		family = append(family, s.spawn(1, family[0]))
	}
	listed := idsOf(family[:257]...)
	s.Until(func() bool { return s.shows(listed) })
	s.Converge()
}

func TestAParentThatIsNotSentToEveryoneIsNotToldOfEither(t *testing.T) {
	for _, secret := range []ecs.Option{ecs.OwnerOnly, ecs.Field("Parent", "owner"), ecs.Field("Parent", "-")} {
		bytesSent := func(linked bool) int64 {
			game := ecs.NewGame("secrets")
			tie := ecs.Component[familyTie](game, systems.Parent("Parent"), secret)
			s := newScenario(t, game, cleanNet)
			p := s.addPlayer()
			root := s.Server.Spawn(nil, tie)
			for range 20 {
				if child := s.Server.Spawn(nil, tie); linked {
					tie.Get(child).Parent = root.Entity()
				}
			}
			s.Run(time.Second)
			return p.Peer().Stats().Sent.Payload
		}
		assert.Equal(t, bytesSent(false), bytesSent(true))
	}
}
