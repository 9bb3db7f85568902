//go:build !js

package service

import (
	"context"
	"net/http"
	"time"

	"connectrpc.com/connect"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/internal/gateway"
	"github.com/oyako-net/oyako/replication/lobby"
	"github.com/oyako-net/oyako/replication/lobby/lobbypb"
	"github.com/oyako-net/oyako/replication/transport"
)

// route leads from the gateway to a lobby's rooms.
func route(l *lobby.Lobby) gateway.Route {
	return gateway.Route{
		Game: func(ticket string) (*ecs.Game, error) {
			room, err := l.Find(ticket)
			if err != nil {
				return nil, err
			}
			return room.Rules(), nil
		},
		Accept: func(conn transport.Conn) error {
			l.Accept(conn)
			return nil
		},
	}
}

// Play carries the open protocol. Its last frame says why it has ended, so its status is OK.
func (s *server) Play(ctx context.Context, stream *connect.BidiStream[lobbypb.Frame, lobbypb.Frame]) error {
	c := playStream{stream, ctx.Value(controllerKey{}).(*http.ResponseController)}
	c.setDeadlines(time.Time{}, time.Time{}) // an http.Server's are meant for short calls
	s.gateway.Serve(ctx, c, gateway.Caller{Transport: "plain grpc", Remote: stream.Peer().Addr})
	return nil
}

type controllerKey struct{}

// withController lets a handler set deadlines, which are its only way to interrupt its own stream.
func withController(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), controllerKey{}, http.NewResponseController(w))))
	})
}

// playStream is a Play call as a [gateway.Stream].
type playStream struct {
	stream     *connect.BidiStream[lobbypb.Frame, lobbypb.Frame]
	controller *http.ResponseController
}

func (c playStream) Receive() ([]byte, error) {
	frame, err := c.stream.Receive()
	if connect.CodeOf(err) == connect.CodeResourceExhausted {
		err = gateway.ErrFrameTooLong
	}
	return frame.GetData(), err
}

func (c playStream) Send(frame []byte) error { return c.stream.Send(&lobbypb.Frame{Data: frame}) }

// Close interrupts reading at once, and leaves a second to write the call's status.
func (c playStream) Close() { c.setDeadlines(time.Now(), time.Now().Add(time.Second)) }

// setDeadlines has no effect behind middleware that hides them; then a call ends when its client hangs up.
func (c playStream) setDeadlines(read, write time.Time) {
	_ = c.controller.SetReadDeadline(read)
	_ = c.controller.SetWriteDeadline(write)
}
