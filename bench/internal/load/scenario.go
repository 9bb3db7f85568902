package load

import (
	"fmt"
	"math"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/bench/internal/crowd"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/systems"
)

const (
	// density is walkers for each square unit. With radius and margin it puts about 100 into a view.
	density        = 10_000.0 / (4 * crowd.Border * crowd.Border)
	radius, margin = 58, 4
)

// Scenario is a crowd and its players, each of whom steers one of the walkers.
type Scenario struct {
	Clients, Entities int
	// FullClients is how many of the clients decode the world, and are checked. The others are thin clients.
	FullClients int
	// WAN gives each client a round trip of its own, and loses datagrams each way.
	WAN  bool
	Seed uint64
}

// border returns half the world's width. It grows with the crowd, so that the density is constant.
func (s Scenario) border() float64 { return math.Ceil(math.Sqrt(float64(s.Entities)/density) / 2) }

// steering is a player's input.
type steering struct {
	Turn float32 `net:"min=-1,max=1,step=1/64"` // radians a second
}

// steerAt gives every player an input of its own, which changes at most ticks.
func steerAt(player int, seconds float64) steering {
	return steering{float32(math.Sin(2*seconds + float64(player)))}
}

// game is the declared game, with its input component.
type game struct {
	*ecs.Game
	steer *donburi.ComponentType[steering]
}

// declare makes the game, with the server's one system.
func (s Scenario) declare(play func(*ecs.Tick)) game {
	g := ecs.NewGame("load", ecs.TickRate(crowd.Rate), ecs.SendRate(crowd.Rate))
	axis := fmt.Sprintf("min=-%v,max=%[1]v,step=1/%d", s.border(), crowd.Steps)
	ecs.Register(g, crowd.Position, ecs.Field("X", axis), ecs.Field("Y", axis), systems.Nearby("", radius, margin))
	ecs.Register(g, crowd.Velocity)
	ecs.Register(g, crowd.Heading)
	ecs.Register(g, crowd.Health)
	ecs.Register(g, crowd.Animation)
	g.AddServerSystem(play)
	return game{g, ecs.Input[steering](g)}
}

// simulation is the server's side of a scenario.
type simulation struct {
	Scenario
	game
	server  *replication.Server
	crowd   *crowd.Crowd
	players []*replication.Peer // each steers the walker at its own index
	frozen  bool                // the crowd stands still, so that clients can catch up
	// aroundSystem, if set, is called before and after the game's own work in a tick.
	aroundSystem func()
}

func newSimulation(scenario Scenario, workers int) (s *simulation, err error) {
	s = &simulation{Scenario: scenario, crowd: crowd.New(scenario.Seed, 1, scenario.Entities, scenario.border())}
	s.game = scenario.declare(s.moveCrowd)
	opts := &replication.ServerOptions{Workers: workers, MaxPlayers: scenario.Clients}
	s.server, err = replication.NewServer(s.Game, s.crowd.World, opts)
	if err != nil {
		return nil, err
	}
	s.server.OnJoin(func(p *replication.Peer) {
		walker := s.crowd.Entries[len(s.players)]
		walker.AddComponent(s.steer)
		ecs.SetOwner(walker, p.ID())
		s.players = append(s.players, p)
	})
	s.server.OnLeave(func(p *replication.Peer, _ error) {
		for _, walker := range s.crowd.Entries[:len(s.players)] {
			if ecs.Owner(walker) == p.ID() {
				ecs.SetOwner(walker, ecs.Nobody)
			}
		}
	})
	return s, nil
}

// moveCrowd is the game's one system.
func (s *simulation) moveCrowd(t *ecs.Tick) {
	if s.aroundSystem != nil {
		s.aroundSystem()
		defer s.aroundSystem()
	}
	if s.frozen {
		return
	}
	for _, walker := range s.crowd.Entries[:len(s.players)] {
		crowd.Heading.Get(walker).Angle += s.steer.Get(walker).Turn * t.Seconds()
	}
	s.crowd.Step()
}

// totals are the server's counts, summed over its players.
type totals struct{ down, up, inputs, late int64 }

func (s *simulation) totals() (t totals) {
	for _, p := range s.players {
		stats := p.Stats()
		t.down += stats.Sent.Bytes
		t.up += stats.Received.Bytes
		t.inputs += stats.Inputs
		t.late += stats.LateInputs
	}
	return t
}
