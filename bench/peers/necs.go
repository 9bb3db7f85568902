package main

import (
	"bufio"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"

	"github.com/coder/websocket"
	"github.com/leap-fish/necs/esync"
	"github.com/leap-fish/necs/esync/clisync"
	"github.com/leap-fish/necs/esync/srvsync"
	"github.com/leap-fish/necs/router"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/bench/internal/crowd"
	"github.com/oyako-net/oyako/bench/internal/timing"
	"github.com/oyako-net/oyako/ecs"
)

// necs keeps its state in package variables, so only one server runs at a time. It
// sends the whole world to each client at every tick, on a goroutine for each.
var necs = crowd.Library{Name: "necs", Start: startNecs, Slow: true}

var registerWithNecs = sync.OnceValue(func() error {
	return errors.Join(
		esync.RegisterComponent(10, crowd.PositionData{}, crowd.Position),
		esync.RegisterComponent(11, crowd.VelocityData{}, crowd.Velocity),
		esync.RegisterComponent(12, crowd.HeadingData{}, crowd.Heading),
		esync.RegisterComponent(13, crowd.HealthData{}, crowd.Health),
		esync.RegisterComponent(14, crowd.AnimationData{}, crowd.Animation),
	)
})

// necsReplicator runs a necs server with WebSockets that end in memory. Only the first client decodes.
type necsReplicator struct {
	sim     *crowd.Simulation
	world   donburi.World // the first client's
	first   *router.NetworkClient
	sockets []*frameSink
	sent    int64
}

func startNecs(sim *crowd.Simulation) (timing.Replicator, error) {
	if err := registerWithNecs(); err != nil {
		return nil, err
	}
	s := &necsReplicator{sim: sim, world: ecs.NewWorld()}
	router.ResetRouter()
	srvsync.NetworkIdCounter.Store(0)
	srvsync.UseEsync(sim.World)
	clisync.RegisterClient(s.world)
	for _, e := range sim.Entries {
		err := srvsync.NetworkSync(sim.World, new(e.Entity()), crowd.Position, crowd.Velocity, crowd.Heading, crowd.Health, crowd.Animation)
		if err != nil {
			return nil, err
		}
	}
	for range sim.Clients {
		sink := &frameSink{ResponseWriter: httptest.NewRecorder()}
		conn, err := sink.upgrade()
		if err != nil {
			return nil, err
		}
		if client := router.Client(conn); s.first == nil {
			s.first = client
		}
		s.sockets = append(s.sockets, sink)
	}
	return s, nil
}

func (s *necsReplicator) Serve() error {
	for _, sink := range s.sockets {
		sink.frame = sink.frame[:0]
	}
	if err := srvsync.DoSync(); err != nil {
		return err
	}
	for _, sink := range s.sockets {
		s.sent += int64(len(sink.payload()))
	}
	return nil
}

func (s *necsReplicator) Receive() error {
	return router.ProcessMessage(s.first, s.sockets[0].payload())
}

func (s *necsReplicator) Check() error {
	copies := map[esync.NetworkId]*donburi.Entry{}
	for e := range esync.NetworkEntityQuery.Iter(s.world) {
		copies[*esync.GetNetworkId(e)] = e
	}
	return s.sim.Compare(0, func(e *donburi.Entry) *donburi.Entry { return copies[*esync.GetNetworkId(e)] })
}

func (s *necsReplicator) Sent() int64 { return s.sent }

func (s *necsReplicator) Close() (err error) {
	for _, client := range router.Peers() {
		err = errors.Join(err, client.CloseNow())
	}
	router.ResetRouter()
	return err
}

// frameSink replaces the socket under a WebSocket and keeps what is written, since necs can send only to a WebSocket.
type frameSink struct {
	http.ResponseWriter
	frame []byte
}

func (s *frameSink) upgrade() (*websocket.Conn, error) {
	request := httptest.NewRequest(http.MethodGet, "/", nil)
	request.Header = http.Header{
		"Connection": {"Upgrade"}, "Upgrade": {"websocket"},
		"Sec-Websocket-Version": {"13"}, "Sec-Websocket-Key": {"AAAAAAAAAAAAAAAAAAAAAA=="},
	}
	return websocket.Accept(s, request, nil)
}

var _ http.Hijacker = (*frameSink)(nil)

func (s *frameSink) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	unused, _ := net.Pipe()
	conn := sinkConn{unused, s}
	return conn, bufio.NewReadWriter(bufio.NewReader(conn), bufio.NewWriter(conn)), nil
}

// payload strips the header from the one unmasked frame that a tick writes.
func (s *frameSink) payload() []byte {
	switch s.frame[1] {
	case 126:
		return s.frame[4:]
	case 127:
		return s.frame[10:]
	}
	return s.frame[2:]
}

// sinkConn is the connection that frameSink hands to the WebSocket.
type sinkConn struct {
	net.Conn
	sink *frameSink
}

func (c sinkConn) Write(p []byte) (int, error) {
	c.sink.frame = append(c.sink.frame, p...)
	return len(p), nil
}
