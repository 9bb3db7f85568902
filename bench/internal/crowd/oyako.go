package crowd

import (
	"errors"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/bench/internal/rig"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
)

// Oyako puts values into the client's world as they arrive, and Interpolated blends them.
var (
	Oyako        = Library{Name: "Oyako", Start: func(s *Stage) (Session, error) { return startOyako(s, ecs.Latest) }}
	Interpolated = Library{Name: "Oyako, interpolated", Start: func(s *Stage) (Session, error) { return startOyako(s, ecs.Interpolated) }}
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

// CompareClient is [Stage.Compare] for one of Oyako's clients.
func (s *Stage) CompareClient(c *replication.Client) error {
	return s.Compare(seat(c.ID()), func(e *donburi.Entry) *donburi.Entry {
		got, _ := c.Entry(ecs.ID(e))
		return got
	})
}

// seat counts players from 0.
func seat(id ecs.PeerID) int { return int(id) - 1 }

type oyako struct {
	*rig.Rig
	stage   *Stage
	delayed bool // clients show the past
	turn    int  // the client that was checked last
}

func startOyako(s *Stage, display ecs.Flag) (Session, error) {
	if s.Clients > 1 {
		return startDoubled(s, display)
	}
	o, err := newOyako(s, display)
	if err != nil {
		return nil, err
	}
	return o, o.join()
}

func newOyako(s *Stage, display ecs.Flag) (*oyako, error) {
	r, err := rig.New(NewGame(display), s.World, s.Seed)
	if err != nil {
		return nil, err
	}
	s.limitViews(r.Server)
	return &oyako{Rig: r, stage: s, delayed: display == ecs.Interpolated}, nil
}

func (s *Stage) limitViews(server *replication.Server) {
	if s.Tenth {
		server.SetView(func(p *replication.Peer, e *donburi.Entry) bool { return s.Sees(seat(p.ID()), uint32(e.Id())) })
	}
}

func (o *oyako) join() error {
	err := o.Join(o.stage.Ages()...)
	o.Lose(o.stage.Loss)
	return err
}

func (o *oyako) Sent() int64 {
	payload, _ := rig.Sent(o.Server)
	return payload
}

// Check takes the clients in turn, and passes over one that has just lost a datagram.
func (o *oyako) Check() error {
	o.turn = (o.turn + 1) % len(o.Clients)
	if c := o.Clients[o.turn]; c.Complete() && !o.delayed {
		return o.stage.CompareClient(c.Client)
	}
	return nil
}

// Close lets the crowd stand for half a second, and then checks every client.
func (o *oyako) Close() error {
	o.Lose(0)
	err := o.Run(Rate / 2)
	for i := 0; i < len(o.Clients) && err == nil; i++ {
		err = o.stage.CompareClient(o.Clients[i].Client)
	}
	return errors.Join(err, o.Server.Close(""))
}
