// Package rig runs a server and its clients in lockstep on virtual time, so that
// each side can be timed alone and the age of every baseline is known.
//
// A snapshot reaches its client within its tick. The client's answer is held
// back until just before the tick that makes that snapshot the wanted age.
package rig

import (
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
)

// Budget is so many bytes a second that no state is ever held back.
const Budget = 1 << 30

// Rig is a server and its clients. The game must send a snapshot at every tick.
type Rig struct {
	Server  *replication.Server
	Clients []*Client

	game   *ecs.Game
	random *rand.Rand
	tick   int64
}

// Client is a client in a rig.
type Client struct {
	*replication.Client
	// Entities counts the replicated entities in its world.
	Entities int

	down, up *lane
}

// New starts a server on a world. The seed decides which datagrams are lost.
func New(game *ecs.Game, world donburi.World, seed uint64) (*Rig, error) {
	server, err := replication.NewServer(game, world, &replication.ServerOptions{Budget: Budget})
	return &Rig{Server: server, game: game, random: rand.New(rand.NewPCG(seed, 1))}, err
}

// Join adds a client for each age, in ticks, and runs until their clocks have settled.
func (r *Rig) Join(ages ...int) error {
	for _, age := range ages {
		c := &Client{down: newLane(&r.tick, 0, r.random), up: newLane(&r.tick, age, r.random)}
		var closed, err error
		if c.Client, err = replication.NewClient(r.game, ecs.NewWorld(), end{c.down, c.up, &closed}, nil); err != nil {
			return err
		}
		c.OnSpawn(func(*donburi.Entry) { c.Entities++ })
		c.OnDespawn(func(*donburi.Entry) { c.Entities-- })
		r.Server.Accept(end{c.up, c.down, &closed})
		r.Clients = append(r.Clients, c)
	}
	if err := r.Run(r.game.TickRate() + 4*slices.Max(ages)); err != nil {
		return err
	}
	if slices.ContainsFunc(r.Clients, func(c *Client) bool { return c.ID() == ecs.Nobody }) {
		return errors.New("a client was not admitted")
	}
	return nil
}

// Lose sets the share of datagrams that are lost, each way.
func (r *Rig) Lose(share float64) {
	for _, c := range r.Clients {
		c.down.loss, c.up.loss = share, share
	}
}

// Serve runs the server's next tick: it reads acks, reads the world and writes payloads.
func (r *Rig) Serve() error {
	r.tick++
	return r.Server.Update(r.now())
}

// Receive has every client put this tick's payloads into its world, and answer.
func (r *Rig) Receive() error {
	now := r.now()
	for _, c := range r.Clients {
		if err := c.Update(now); err != nil {
			return err
		}
	}
	return nil
}

// Run lets ticks pass.
func (r *Rig) Run(ticks int) error {
	for range ticks {
		if err := errors.Join(r.Serve(), r.Receive()); err != nil {
			return err
		}
	}
	return nil
}

func (r *Rig) now() time.Time {
	return time.Unix(0, r.tick*int64(time.Second)/int64(r.game.TickRate()))
}

// Sent returns the payload bytes that the server has sent, and how many of them were headers and acks.
func (r *Rig) Sent() (payload, headers int64) {
	for p := range r.Server.Peers() {
		stats := p.Stats()
		payload, headers = payload+stats.Sent.Payload, headers+stats.HeaderBytes
	}
	return payload, headers
}

// Complete reports whether the client has got every datagram of this tick.
func (c *Client) Complete() bool { return c.down.lostAt != *c.down.now }
