package harness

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

// Budget is a bandwidth, in bytes a second, so large that no state is ever held back.
const Budget = 1 << 30

// SettleTicks is how long a new client adjusts its clock. Until then it may skip an ack.
const SettleTicks = 70

// Harness is a server and its clients. The game must send a snapshot at every tick.
type Harness struct {
	Server  *replication.Server
	Clients []*Client

	game   *ecs.Game
	random *rand.Rand
	tick   int64
	shadow *ShadowServer
}

// Client is a client in a harness.
type Client struct {
	*replication.Client
	// Entities counts the replicated entities in its world.
	Entities int

	down, up    *pipe
	shownBefore float64 // ShownTick before the last Update
}

// New starts a server on a world. The seed decides which datagrams are lost.
func New(game *ecs.Game, world donburi.World, seed uint64) (*Harness, error) {
	server, err := newServer(game, world)
	return &Harness{Server: server, game: game, random: rand.New(rand.NewPCG(seed, 1))}, err
}

func newServer(game *ecs.Game, world donburi.World) (*replication.Server, error) {
	return replication.NewServer(game, world, &replication.ServerOptions{Budget: Budget})
}

// Join adds a client for each baseline age, in ticks, and runs until their clocks have settled.
func (h *Harness) Join(ages ...int) error {
	for _, age := range ages {
		random := rand.New(rand.NewPCG(h.random.Uint64(), 0))
		c := &Client{down: newPipe(&h.tick, 0, random), up: newPipe(&h.tick, age, random)}
		var closed, err error
		c.Client, err = replication.NewClient(h.game, ecs.NewWorld(), endpoint{c.down, c.up, &closed}, nil)
		if err != nil {
			return err
		}
		c.OnSpawn(func(*donburi.Entry) { c.Entities++ })
		c.OnDespawn(func(replication.Departure) { c.Entities-- })
		if conn := (endpoint{c.up, c.down, &closed}); h.shadow != nil {
			h.Server.Accept(h.shadow.tap(conn))
		} else {
			h.Server.Accept(conn)
		}
		h.Clients = append(h.Clients, c)
	}
	if err := h.Run(SettleTicks + 4*slices.Max(ages)); err != nil {
		return err
	}
	if slices.ContainsFunc(h.Clients, func(c *Client) bool { return c.ID() == ecs.Nobody }) {
		return errors.New("a client was not admitted")
	}
	for h.shadow != nil && h.shadow.Behind() > 0 {
		if err := h.shadow.Serve(); err != nil {
			return err
		}
		_ = h.shadow.Check() // discards the join's traffic, which differs in the sessions' secrets
	}
	return nil
}

// SetLoss sets the share of datagrams that are lost, each way.
func (h *Harness) SetLoss(share float64) {
	for _, c := range h.Clients {
		c.down.loss, c.up.loss = share, share
	}
}

// Serve runs the server's next tick: it reads acks, reads the world and writes payloads.
func (h *Harness) Serve() error {
	h.tick++
	return h.Server.Update(h.timeOf(h.tick))
}

// Receive has every client apply this tick's payloads to its world, and acknowledge them. Clients run in parallel.
func (h *Harness) Receive() error { return h.updateClients(h.timeOf(h.tick)) }

// Frame updates every client again, half-way to the next tick. No datagram arrives in that frame.
func (h *Harness) Frame() error {
	now := h.timeOf(h.tick)
	return h.updateClients(now.Add(h.timeOf(h.tick+1).Sub(now) / 2))
}

func (h *Harness) updateClients(now time.Time) error {
	if len(h.Clients) == 1 {
		return h.Clients[0].update(now)
	}
	var all sync.WaitGroup
	errs := make([]error, len(h.Clients))
	for i, c := range h.Clients {
		all.Go(func() { errs[i] = c.update(now) })
	}
	all.Wait()
	return errors.Join(errs...)
}

// Run plays whole ticks, on the server and the clients.
func (h *Harness) Run(ticks int) error {
	for range ticks {
		if err := errors.Join(h.Serve(), h.Receive()); err != nil {
			return err
		}
	}
	return nil
}

func (h *Harness) timeOf(tick int64) time.Time {
	return time.Unix(0, tick*int64(time.Second)/int64(h.game.TickRate()))
}

// Sent returns the payload bytes that a server has sent, and how many of them were headers and acks.
func Sent(server *replication.Server) (payload, headers int64) {
	for p := range server.Peers() {
		stats := p.Stats()
		payload += stats.Sent.Payload
		headers += stats.HeaderBytes
	}
	return payload, headers
}

func (c *Client) update(now time.Time) error {
	c.shownBefore = c.ShownTick()
	return c.Update(now)
}

// Complete reports whether the client has got every datagram of a recent tick.
func (c *Client) Complete(tick int64) bool { return c.down.lostAt[tick%pastTicks] != tick }
