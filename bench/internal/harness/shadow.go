package harness

import (
	"bytes"
	"fmt"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/replication"
)

// ShadowServer is a second server that runs some ticks behind the harness's, on an equal world. It is given the datagrams
// that the first one read, and must write the same bytes. So it can be timed without many clients' work evicting its CPU
// caches between ticks.
type ShadowServer struct {
	Server *replication.Server

	harness *Harness
	tick    int64
	traffic []*traffic
}

// traffic is what one connection carried. Each datagram is due when the shadow server reaches the tick that carried it.
type traffic struct {
	read, written *pipe // by the first server
	rewritten     *pipe // by the shadow server
}

// NewShadowServer adds a shadow server to the harness. It must be called before Join.
func (h *Harness) NewShadowServer(world donburi.World) (*ShadowServer, error) {
	server, err := newServer(h.game, world)
	h.shadow = &ShadowServer{Server: server, harness: h}
	return h.shadow, err
}

// tap opens a connection to the shadow server, and wraps the first server's so that its traffic is copied there.
func (s *ShadowServer) tap(conn endpoint) tappedConn {
	t := &traffic{newPipe(&s.tick, 0, nil), newPipe(&s.tick, 0, nil), newPipe(&s.tick, 0, nil)}
	s.traffic = append(s.traffic, t)
	s.Server.Accept(endpoint{t.read, t.rewritten, new(error)})
	return tappedConn{conn, t}
}

// Behind returns how many ticks the shadow server has left to play.
func (s *ShadowServer) Behind() int { return int(s.harness.tick - s.tick) }

// Serve runs the shadow server's next tick.
func (s *ShadowServer) Serve() error {
	s.tick++
	return s.Server.Update(s.harness.timeOf(s.tick))
}

// Check returns an error unless both servers have written the same bytes since the last call.
func (s *ShadowServer) Check() (err error) {
	for client, t := range s.traffic {
		for {
			want, got := t.written.take(), t.rewritten.take()
			if want == nil && got == nil {
				break
			}
			if !bytes.Equal(want, got) {
				err = fmt.Errorf("at tick %d, two servers with the same world and acks sent client %d different bytes", s.tick, client)
			}
		}
	}
	return err
}

// tappedConn is the first server's connection. It copies every datagram into traffic.
type tappedConn struct {
	endpoint
	traffic *traffic
}

func (t tappedConn) Send(datagram []byte) error {
	t.traffic.written.putAt(*t.in.now, datagram)
	return t.endpoint.Send(datagram)
}

func (t tappedConn) Receive() ([]byte, error) {
	data, err := t.endpoint.Receive()
	if data != nil {
		t.traffic.read.putAt(*t.in.now, data)
	}
	return data, err
}
