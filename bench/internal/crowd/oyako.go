package crowd

import (
	"errors"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/bench/internal/harness"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
)

// Oyako puts values into the client's world as they arrive, and Interpolated blends them.
var (
	Oyako        = Library{Name: "Oyako", Start: func(s *Simulation) (Replicator, error) { return startOyako(s, ecs.Latest) }}
	Interpolated = Library{Name: "Oyako, interpolated", Start: func(s *Simulation) (Replicator, error) { return startOyako(s, ecs.Interpolated) }}
)

// NewGame declares the crowd, shown as [ecs.Latest] or [ecs.Interpolated].
func NewGame(display ecs.Flag) *ecs.Game {
	game := ecs.NewGame("crowd", ecs.TickRate(Rate), ecs.SendRate(Rate))
	ecs.Register(game, Position, display)
	ecs.Register(game, Velocity, display)
	ecs.Register(game, Heading, display)
	ecs.Register(game, Health, display)
	ecs.Register(game, Animation, display)
	return game
}

// CompareClient is [Simulation.Compare] for one of Oyako's clients.
func (s *Simulation) CompareClient(c *replication.Client) error {
	return s.Compare(clientIndex(c.ID()), func(e *donburi.Entry) *donburi.Entry {
		got, _ := c.Entry(ecs.ID(e))
		return got
	})
}

// clientIndex numbers clients from 0, where peer ids start at 1.
func clientIndex(id ecs.PeerID) int { return int(id) - 1 }

// oyakoReplicator is the [Replicator] of Oyako: a server and its clients in a harness.
type oyakoReplicator struct {
	*harness.Harness
	sim          *Simulation
	interpolated bool // clients show the past, so they can be checked only at rest
	lastChecked  int  // index of the client that was checked last
}

func startOyako(s *Simulation, display ecs.Flag) (Replicator, error) {
	if s.Clients > 1 {
		return startShadowed(s, display)
	}
	o, err := newOyako(s, display)
	if err != nil {
		return nil, err
	}
	return o, o.join()
}

func newOyako(s *Simulation, display ecs.Flag) (*oyakoReplicator, error) {
	r, err := harness.New(NewGame(display), s.World, s.Seed)
	if err != nil {
		return nil, err
	}
	s.limitViews(r.Server)
	return &oyakoReplicator{Harness: r, sim: s, interpolated: display == ecs.Interpolated}, nil
}

func (s *Simulation) limitViews(server *replication.Server) {
	if s.SeeTenth {
		server.SetView(func(p *replication.Peer, e *donburi.Entry) bool { return s.Sees(clientIndex(p.ID()), uint32(e.Id())) })
	}
}

func (o *oyakoReplicator) join() error {
	err := o.Join(o.sim.Ages()...)
	o.SetLoss(o.sim.Loss)
	return err
}

func (o *oyakoReplicator) Sent() int64 {
	payload, _ := harness.Sent(o.Server)
	return payload
}

// Check compares one client, the next at each call. It skips a client that has just lost a datagram.
func (o *oyakoReplicator) Check() error {
	o.lastChecked = (o.lastChecked + 1) % len(o.Clients)
	if c := o.Clients[o.lastChecked]; c.Complete() && !o.interpolated {
		return o.sim.CompareClient(c.Client)
	}
	return nil
}

// Close runs for half a second without movement or loss, and then checks every client.
func (o *oyakoReplicator) Close() error {
	o.SetLoss(0)
	err := o.Run(Rate / 2)
	for i := 0; i < len(o.Clients) && err == nil; i++ {
		err = o.sim.CompareClient(o.Clients[i].Client)
	}
	return errors.Join(err, o.Server.Close(""))
}
