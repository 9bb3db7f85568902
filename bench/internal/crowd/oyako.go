package crowd

import (
	"errors"
	"fmt"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/bench/internal/harness"
	"github.com/oyako-net/oyako/bench/internal/timing"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
)

// Oyako has the default options, so its clients interpolate. Latest puts values into a client's world as they arrive.
var (
	Oyako  = Library{Name: "Oyako", Start: func(s *Simulation) (timing.Replicator, error) { return startOyako(s, false) }}
	Latest = Library{Name: "Oyako, Latest", Start: func(s *Simulation) (timing.Replicator, error) { return startOyako(s, true) }}
)

// NewGame declares the crowd, with the same options for each of its components.
func NewGame(opts ...ecs.Option) *ecs.Game {
	game := ecs.NewGame("crowd", ecs.TickRate(Rate), ecs.SendRate(Rate))
	ecs.Register(game, Position, opts...)
	ecs.Register(game, Velocity, opts...)
	ecs.Register(game, Heading, opts...)
	ecs.Register(game, Health, opts...)
	ecs.Register(game, Animation, opts...)
	return game
}

// CompareClient is [Simulation.Compare] for one of Oyako's clients.
func (s *Simulation) CompareClient(c *replication.Client) error {
	return s.Compare(clientIndex(c.ID()), finder(c))
}

// finder returns a function that gives a client's copy of one of the server's entities, or nil.
func finder(c *replication.Client) func(*donburi.Entry) *donburi.Entry {
	return func(e *donburi.Entry) *donburi.Entry {
		got, _ := c.Entry(ecs.ID(e))
		return got
	}
}

// clientIndex numbers clients from 0, where peer ids start at 1.
func clientIndex(id ecs.PeerID) int { return int(id) - 1 }

// oyakoReplicator is the [timing.Replicator] of Oyako: a server and its clients in a harness.
type oyakoReplicator struct {
	harness     *harness.Harness
	sim         *Simulation
	latest      bool                  // components are declared ecs.Latest
	past        *harness.Past[Walker] // parallel to the simulation's entries; nil if latest
	lastChecked int                   // index of the client that was checked last
}

// framedOyako adds a frame between snapshots, in which a client that interpolates has work to do.
type framedOyako struct{ *oyakoReplicator }

func (f framedOyako) Frame() error { return f.harness.Frame() }

func startOyako(s *Simulation, latest bool) (timing.Replicator, error) {
	if s.Clients > 1 {
		return startShadowed(s, latest)
	}
	o, err := newOyako(s, latest)
	if err != nil {
		return nil, err
	}
	if latest {
		return o, o.join()
	}
	return framedOyako{o}, o.join()
}

func newOyako(s *Simulation, latest bool) (*oyakoReplicator, error) {
	var opts []ecs.Option
	if latest {
		opts = append(opts, ecs.Latest)
	}
	h, err := harness.New(NewGame(opts...), s.World, s.Seed)
	if err != nil {
		return nil, err
	}
	s.limitViews(h.Server)
	return &oyakoReplicator{harness: h, sim: s, latest: latest}, nil
}

func (s *Simulation) limitViews(server *replication.Server) {
	if s.SeeTenth {
		server.SetView(s.viewRule)
	}
}

func (s *Simulation) viewRule(p *replication.Peer, e *donburi.Entry) bool {
	return s.Sees(clientIndex(p.ID()), uint32(e.Id()))
}

func (o *oyakoReplicator) join() error {
	err := o.harness.Join(o.sim.Ages()...)
	o.harness.SetLoss(o.sim.Loss)
	if !o.latest {
		o.past = harness.NewPast(o.harness, o.sim.AppendWalkers)
	}
	return err
}

func (o *oyakoReplicator) Serve() error { return o.harness.Serve() }

func (o *oyakoReplicator) Receive() error { return o.harness.Receive() }

func (o *oyakoReplicator) Sent() int64 {
	payload, _ := harness.Sent(o.harness.Server)
	return payload
}

// Check compares one client, the next at each call. It skips a client that has lost a datagram of what it should show.
func (o *oyakoReplicator) Check() error {
	o.lastChecked = (o.lastChecked + 1) % len(o.harness.Clients)
	c := o.harness.Clients[o.lastChecked]
	if !o.latest {
		return o.checkShown(c)
	}
	if !c.Complete(o.harness.Server.Tick()) {
		return nil
	}
	return o.sim.CompareClient(c.Client)
}

// checkShown compares a client that interpolates with the server's own past.
func (o *oyakoReplicator) checkShown(c *harness.Client) error {
	o.past.Record()
	shown, err := o.past.Shown(c)
	if err != nil || !c.Complete(shown.Tick) || !c.Complete(shown.Tick+1) {
		return err
	}
	err = o.sim.compareView(clientIndex(c.ID()), finder(c.Client), func(i int, got Walker) error {
		return shown.Before[i].CheckBetween(shown.After[i], shown.Fraction, got)
	})
	if err != nil {
		return fmt.Errorf("showing tick %d: %w", shown.Tick, err)
	}
	return nil
}

// Close runs for half a second without movement or loss, and then checks every client.
func (o *oyakoReplicator) Close() error {
	h := o.harness
	h.SetLoss(0)
	err := h.Run(Rate / 2)
	for i := 0; i < len(h.Clients) && err == nil; i++ {
		err = o.sim.CompareClient(h.Clients[i].Client)
	}
	return errors.Join(err, h.Server.Close(""))
}
