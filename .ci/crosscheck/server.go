//go:build !js

package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/transport/udp"
	"github.com/oyako-net/oyako/replication/transport/websocket"
)

// lastInputHasArrived reports whether the server's echo is what this machine makes of the guest's last input.
func (g *game) lastInputHasArrived(srv *replication.Server) bool {
	var env schema.Env
	input, row := g.inputAt(changingReports), g.input.schema.NewRow()
	g.input.schema.Capture(&env, schema.ValueOf(&input), row)
	g.input.schema.Apply(&env, schema.ValueOf(&input), row)
	e, ok := g.echo.First(srv.World())
	return ok && fmt.Sprint(g.echo.GetValue(e)) == fmt.Sprint(input)
}

// runningServer is the host's server, which listens on loopback.
type runningServer struct {
	udpAddress, websocketURL string
	// stop ends it, and returns an error unless it has agreed with a guest.
	stop func() error
}

func (g *game) serve(ctx context.Context) (*runningServer, error) {
	srv, err := g.newServer()
	if err != nil {
		return nil, err
	}
	srv.OnJoin(func(p *replication.Peer) { srv.Spawn(p, g.input.typ, g.echo) })
	r, agreed := g.random(), false
	g.report.On(srv, func(t *ecs.Tick, m ecs.Received[Report]) {
		if m.Value.Number < changingReports {
			g.changeWorld(srv.World(), r)
		} else {
			agreed = m.Value.State == stateOf(srv) && g.lastInputHasArrived(srv)
		}
		_ = g.report.Send(t, ecs.ToPeer(m.From), Report{Number: m.Value.Number, Agreed: agreed}) // without it the guest times out
	})

	overUDP, err := udp.Listen("127.0.0.1:0", &udp.ListenOptions{Timeout: timeout})
	if err != nil {
		return nil, err
	}
	overWebSocket, err := websocket.NewListener(&websocket.ListenOptions{Timeout: timeout})
	if err != nil {
		return nil, err
	}
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	go http.Serve(socket, overWebSocket) //nolint:errcheck // it ends when the socket is closed

	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan error)
	go func() { ended <- srv.Run(ctx, overUDP, overWebSocket) }()
	stop := func() error {
		cancel()
		err := errors.Join(<-ended, socket.Close())
		if !agreed {
			return errors.Join(errors.New("the server has not agreed with a guest"), err)
		}
		return err
	}
	return &runningServer{udpAddress: overUDP.Addr().String(), websocketURL: "ws://" + socket.Addr().String(), stop: stop}, nil
}
