package rig

import (
	"bytes"
	"fmt"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/replication"
)

// Double is a second server that follows some ticks behind a rig's, on an equal
// world. It is given the datagrams that the first one read, and must write what that
// wrote. So it can be timed without many clients' work emptying its caches between ticks.
type Double struct {
	Server *replication.Server

	rig   *Rig
	tick  int64
	tapes []*tape
}

// tape is one connection's traffic, due at the double's ticks.
type tape struct{ read, written, rewritten *lane }

// NewDouble gives the rig a double. It must be called before Join.
func (r *Rig) NewDouble(world donburi.World) (*Double, error) {
	server, err := newServer(r.game, world)
	r.double = &Double{Server: server, rig: r}
	return r.double, err
}

// tap connects the double, and returns the first server's connection with a recorder in it.
func (d *Double) tap(conn end) tapped {
	t := &tape{newLane(&d.tick, 0, nil), newLane(&d.tick, 0, nil), newLane(&d.tick, 0, nil)}
	d.tapes = append(d.tapes, t)
	d.Server.Accept(end{t.read, t.rewritten, new(error)})
	return tapped{conn, t}
}

// Behind returns how many ticks the double has left to play.
func (d *Double) Behind() int { return int(d.rig.tick - d.tick) }

// Serve runs the double's next tick.
func (d *Double) Serve() error {
	d.tick++
	return d.Server.Update(d.rig.timeOf(d.tick))
}

// Check returns an error unless the double has written the same bytes as the first server.
func (d *Double) Check() (err error) {
	for client, t := range d.tapes {
		for want, got := t.written.take(), t.rewritten.take(); want != nil || got != nil; want, got = t.written.take(), t.rewritten.take() {
			if !bytes.Equal(want, got) {
				err = fmt.Errorf("at tick %d, two servers with the same world and acks sent client %d different bytes", d.tick, client)
			}
		}
	}
	return err
}

type tapped struct {
	end
	tape *tape
}

func (t tapped) Send(datagram []byte) error {
	t.tape.written.putAt(*t.in.now, datagram)
	return t.end.Send(datagram)
}

func (t tapped) Receive() ([]byte, error) {
	data, err := t.end.Receive()
	if data != nil {
		t.tape.read.putAt(*t.in.now, data)
	}
	return data, err
}
