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
	"sync"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
)

// Budget is so many bytes a second that no state is ever held back.
const Budget = 1 << 30

// SettleTicks is how long a client that has joined adjusts its clock, and so may skip an answer.
const SettleTicks = 70

// Rig is a server and its clients. The game must send a snapshot at every tick.
type Rig struct {
	Server  *replication.Server
	Clients []*Client

	game   *ecs.Game
	random *rand.Rand
	tick   int64
	double *Double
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
	server, err := newServer(game, world)
	return &Rig{Server: server, game: game, random: rand.New(rand.NewPCG(seed, 1))}, err
}

func newServer(game *ecs.Game, world donburi.World) (*replication.Server, error) {
	return replication.NewServer(game, world, &replication.ServerOptions{Budget: Budget})
}

// Join adds a client for each age, in ticks, and runs until their clocks have settled.
func (r *Rig) Join(ages ...int) error {
	for _, age := range ages {
		random := rand.New(rand.NewPCG(r.random.Uint64(), 0))
		c := &Client{down: newLane(&r.tick, 0, random), up: newLane(&r.tick, age, random)}
		var closed, err error
		if c.Client, err = replication.NewClient(r.game, ecs.NewWorld(), end{c.down, c.up, &closed}, nil); err != nil {
			return err
		}
		c.OnSpawn(func(*donburi.Entry) { c.Entities++ })
		c.OnDespawn(func(replication.Departure) { c.Entities-- })
		if conn := (end{c.up, c.down, &closed}); r.double != nil {
			r.Server.Accept(r.double.tap(conn))
		} else {
			r.Server.Accept(conn)
		}
		r.Clients = append(r.Clients, c)
	}
	if err := r.Run(SettleTicks + 4*slices.Max(ages)); err != nil {
		return err
	}
	if slices.ContainsFunc(r.Clients, func(c *Client) bool { return c.ID() == ecs.Nobody }) {
		return errors.New("a client was not admitted")
	}
	for r.double != nil && r.double.Behind() > 0 {
		if err := r.double.Serve(); err != nil {
			return err
		}
		_ = r.double.Check() // the welcomes differ in their secrets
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
	return r.Server.Update(r.timeOf(r.tick))
}

// Receive has every client put this tick's payloads into its world, and answer. Several do so at once.
func (r *Rig) Receive() error {
	now := r.timeOf(r.tick)
	if len(r.Clients) == 1 {
		return r.Clients[0].Update(now)
	}
	var all sync.WaitGroup
	errs := make([]error, len(r.Clients))
	for i, c := range r.Clients {
		all.Go(func() { errs[i] = c.Update(now) })
	}
	all.Wait()
	return errors.Join(errs...)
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

func (r *Rig) timeOf(tick int64) time.Time {
	return time.Unix(0, tick*int64(time.Second)/int64(r.game.TickRate()))
}

// Sent returns the payload bytes that a server has sent, and how many of them were headers and acks.
func Sent(server *replication.Server) (payload, headers int64) {
	for p := range server.Peers() {
		stats := p.Stats()
		payload, headers = payload+stats.Sent.Payload, headers+stats.HeaderBytes
	}
	return payload, headers
}

// Complete reports whether the client has got every datagram of this tick.
func (c *Client) Complete() bool { return c.down.lostAt != *c.down.now }
