package main

import (
	"errors"
	"slices"
	"time"

	"github.com/oyako-net/oyako/bench/internal/crowd"
	"github.com/oyako-net/oyako/bench/internal/rig"
	"github.com/oyako-net/oyako/bench/peers/internal/tuple"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
)

// Over sockets, Serve lasts until the last client has decrypted its last datagram. Nothing is lost.
var (
	oyakoOverUDP = crowd.Library{Name: "Oyako", Start: startOyakoOverUDP}
	msgpOverUDP  = crowd.Library{Name: "tinylib/msgp, encoded once and copied", Start: startMsgpOverUDP}
)

type oyakoSockets struct {
	stage   *crowd.Stage
	net     *loopback
	server  *replication.Server
	clients []*replication.Client
	uplinks []*uplink
	tick    int
	now     time.Time
}

// uplink holds a client's acks back, for a tick in each of its slots.
type uplink struct {
	*port
	slots []datagrams
	tick  *int
}

func (u *uplink) slot() *datagrams { return &u.slots[*u.tick%len(u.slots)] }

func (u *uplink) Send(datagram []byte) error {
	u.slot().put(datagram)
	return nil
}

func (u *uplink) release() error {
	for data := u.slot().take(); data != nil; data = u.slot().take() {
		if err := u.port.Send(data); err != nil {
			return err
		}
	}
	return nil
}

func startOyakoOverUDP(stage *crowd.Stage) (crowd.Session, error) {
	net, err := newLoopback(stage.Clients)
	if err != nil {
		return nil, err
	}
	s := &oyakoSockets{stage: stage, net: net}
	if err := s.join(); err != nil {
		return nil, errors.Join(err, net.Close())
	}
	return s, nil
}

func (s *oyakoSockets) join() (err error) {
	game := crowd.NewGame(ecs.Latest)
	if s.server, err = replication.NewServer(game, s.stage.World, &replication.ServerOptions{Budget: rig.Budget}); err != nil {
		return err
	}
	for i, age := range s.stage.Ages() {
		up := &uplink{s.net.clients[i], make([]datagrams, age), &s.tick}
		client, err := replication.NewClient(game, ecs.NewWorld(), up, nil)
		if err != nil {
			return err
		}
		s.server.Accept(s.net.servers[i])
		s.clients, s.uplinks = append(s.clients, client), append(s.uplinks, up)
	}
	for i := 0; i < rig.SettleTicks+4*slices.Max(s.stage.Ages()) && err == nil; i++ {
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

func (s *oyakoSockets) Check() error { return s.stage.CompareClient(s.clients[s.tick%len(s.clients)]) }

func (s *oyakoSockets) Sent() int64 {
	payload, _ := rig.Sent(s.server)
	return payload
}

func (s *oyakoSockets) Close() error { return s.net.Close() }

// msgpSockets cuts each payload into datagrams. It is spared the acks and the
// sequence numbers that its stream would need on a real network.
type msgpSockets struct {
	*crowd.Stream[tuple.Row]
	net     *loopback
	payload []byte
}

func startMsgpOverUDP(stage *crowd.Stage) (crowd.Session, error) {
	net, err := newLoopback(stage.Clients)
	return &msgpSockets{Stream: crowd.NewStream(stage, new(msgpFormat), crowd.Copied), net: net}, err
}

func (s *msgpSockets) Serve() error {
	if err := s.Stream.Serve(); err != nil {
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
	for _, p := range slices.Backward(s.net.clients) {
		s.payload = s.payload[:0]
		for data := p.inbox.take(); data != nil; data = p.inbox.take() {
			s.payload = append(s.payload, data...)
		}
	}
	return s.Apply(s.payload)
}

func (s *msgpSockets) Close() error { return s.net.Close() }
