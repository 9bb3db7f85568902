package main

import (
	"errors"
	"slices"
	"time"

	"github.com/oyako-net/oyako/bench/internal/crowd"
	"github.com/oyako-net/oyako/bench/internal/harness"
	"github.com/oyako-net/oyako/bench/internal/timing"
	"github.com/oyako-net/oyako/bench/peers/internal/tuple"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
)

// Over sockets, Serve lasts until the last client has decrypted its last datagram. Nothing is lost.
var (
	oyakoOverUDP = crowd.Library{Name: "Oyako", Start: startOyakoOverUDP}
	msgpOverUDP  = crowd.Library{Name: "tinylib/msgp, encoded once and copied", Start: startMsgpOverUDP}
)

// oyakoSockets replicates with Oyako over loopback, on virtual time.
type oyakoSockets struct {
	sim     *crowd.Simulation
	net     *loopback
	server  *replication.Server
	clients []*replication.Client
	uplinks []*delayedAcks
	tick    int
	now     time.Time
}

// delayedAcks is a client's connection. It holds back what the client sends for len(slots) ticks.
type delayedAcks struct {
	*endpoint
	slots []datagramQueue
	tick  *int
}

func (u *delayedAcks) slot() *datagramQueue { return &u.slots[*u.tick%len(u.slots)] }

func (u *delayedAcks) Send(datagram []byte) error {
	u.slot().put(datagram)
	return nil
}

func (u *delayedAcks) release() error {
	for data := u.slot().take(); data != nil; data = u.slot().take() {
		if err := u.endpoint.Send(data); err != nil {
			return err
		}
	}
	return nil
}

func startOyakoOverUDP(sim *crowd.Simulation) (timing.Replicator, error) {
	net, err := newLoopback(sim.Clients)
	if err != nil {
		return nil, err
	}
	s := &oyakoSockets{sim: sim, net: net}
	if err := s.join(); err != nil {
		return nil, errors.Join(err, net.Close())
	}
	return s, nil
}

func (s *oyakoSockets) join() (err error) {
	game := crowd.NewGame(ecs.Latest)
	s.server, err = replication.NewServer(game, s.sim.World, &replication.ServerOptions{Budget: harness.Budget})
	if err != nil {
		return err
	}
	for i, age := range s.sim.Ages() {
		up := &delayedAcks{s.net.clients[i], make([]datagramQueue, age), &s.tick}
		client, err := replication.NewClient(game, ecs.NewWorld(), up, nil)
		if err != nil {
			return err
		}
		s.server.Accept(s.net.servers[i])
		s.clients = append(s.clients, client)
		s.uplinks = append(s.uplinks, up)
	}
	for i := 0; i < harness.SettleTicks+4*slices.Max(s.sim.Ages()) && err == nil; i++ {
		err = errors.Join(s.Serve(), s.Receive())
	}
	return err
}

func (s *oyakoSockets) Serve() error {
	s.tick++
	s.now = time.Unix(0, int64(s.tick)*int64(time.Second)/crowd.Rate)
	for _, up := range s.uplinks {
		if err := up.release(); err != nil {
			return err
		}
	}
	return errors.Join(collect(s.net.servers), s.server.Update(s.now), collect(s.net.clients))
}

func (s *oyakoSockets) Receive() (err error) {
	for _, c := range s.clients {
		err = errors.Join(err, c.Update(s.now))
	}
	return err
}

func (s *oyakoSockets) Check() error { return s.sim.CompareClient(s.clients[s.tick%len(s.clients)]) }

func (s *oyakoSockets) Sent() int64 {
	payload, _ := harness.Sent(s.server)
	return payload
}

func (s *oyakoSockets) Close() error { return s.net.Close() }

// msgpSockets cuts each payload into datagrams. It sends none of the acks and sequence numbers that its stream would need on
// a real network.
type msgpSockets struct {
	*crowd.DiffReplicator[tuple.Row]
	net     *loopback
	payload []byte
}

func startMsgpOverUDP(sim *crowd.Simulation) (timing.Replicator, error) {
	net, err := newLoopback(sim.Clients)
	return &msgpSockets{DiffReplicator: crowd.NewDiffReplicator(sim, new(msgpFormat), crowd.Copied), net: net}, err
}

func (s *msgpSockets) Serve() error {
	if err := s.DiffReplicator.Serve(); err != nil {
		return err
	}
	for i, p := range s.net.servers {
		for datagram := range slices.Chunk(s.Payloads[i], p.Info().MaxPayload) {
			if err := p.Send(datagram); err != nil {
				return err
			}
		}
	}
	return collect(s.net.clients)
}

func (s *msgpSockets) Receive() error {
	// Every inbox is drained, the first client's last, so that its payload is the one decoded.
	for _, p := range slices.Backward(s.net.clients) {
		s.payload = s.payload[:0]
		for data := p.inbox.take(); data != nil; data = p.inbox.take() {
			s.payload = append(s.payload, data...)
		}
	}
	return s.Apply(s.payload)
}

func (s *msgpSockets) Close() error { return s.net.Close() }
