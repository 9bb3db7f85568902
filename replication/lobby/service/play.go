//go:build !js

package service

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"connectrpc.com/connect"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/internal/gateway"
	"github.com/oyako-net/oyako/replication/lobby/lobbypb"
	"github.com/oyako-net/oyako/replication/transport"
)

func (s *server) route(ticket string, conn transport.Conn) (*ecs.Game, error) {
	room, err := s.lobby.Find(ticket)
	if err != nil {
		return nil, err
	}
	s.lobby.Accept(conn)
	return room.Rules(), nil
}

// Play carries the open protocol. Its last frame says why it has ended, so its status is OK.
func (s *server) Play(ctx context.Context, stream *connect.BidiStream[lobbypb.Frame, lobbypb.Frame]) error {
	c := call{stream, ctx.Value(controllerKey{}).(*http.ResponseController)}
	c.setDeadlines(time.Time{}, time.Time{}) // an http.Server's are meant for short calls
	s.gateway.Serve(ctx, c, gateway.Caller{Transport: "plain grpc", Remote: stream.Peer().Addr})
	return nil
}

type controllerKey struct{}

// withController lets a handler set deadlines, which alone interrupt a stream from its own side.
func withController(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), controllerKey{}, http.NewResponseController(w))))
	})
}

// call is a [gateway.Stream].
type call struct {
	stream     *connect.BidiStream[lobbypb.Frame, lobbypb.Frame]
	controller *http.ResponseController
}

func (c call) Receive() ([]byte, error) {
	frame, err := c.stream.Receive()
	if len(frame.GetData()) > gateway.MaxFrame {
		return nil, fmt.Errorf("a frame may have up to %d bytes", gateway.MaxFrame)
	}
	return frame.GetData(), err
}

func (c call) Send(frame []byte) error { return c.stream.Send(&lobbypb.Frame{Data: frame}) }

// Close leaves a second for the status.
func (c call) Close() { c.setDeadlines(time.Now(), time.Now().Add(time.Second)) }

// setDeadlines has no effect behind middleware that hides them; then a call ends when its client hangs up.
func (c call) setDeadlines(read, write time.Time) {
	_, _ = c.controller.SetReadDeadline(read), c.controller.SetWriteDeadline(write)
}
