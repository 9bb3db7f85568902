//go:build !js

package node

import (
	"cmp"
	"context"
	"io"
	"maps"
	"math"
	"net/http"
	"testing"

	"connectrpc.com/connect"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/replication/lobby/lobbypb"
)

type object = map[string]any

type event struct {
	Type   string            `msgpack:"type"`
	ID     uint32            `msgpack:"id"`
	Set    map[string]object `msgpack:"set"`
	Text   string            `msgpack:"text"`
	Reason string            `msgpack:"reason"`
	Secret string            `msgpack:"secret"`
	Tick   int64             `msgpack:"tick"`
}

// grpcClient is a client of the Play stream, in gRPC's own protocol over HTTP/2.
type grpcClient struct {
	t       *testing.T
	stream  *connect.BidiStreamForClientSimple[lobbypb.Frame, lobbypb.Frame]
	players map[uint32]*player
	bye     string

	// These are for version 2.
	secret string
	frames int // received
	tick   int64
	cut    context.CancelFunc
}

type player struct {
	id     uint32
	name   string
	body   object
	alive  bool
	pos    components.Vec2
	walked float32 // metres
}

func (p *player) hasWalked() bool { return p != nil && p.walked >= walkDistance }

func (v *testLobby) grpc(t *testing.T) lobbypb.LobbyClient {
	h2c := &http.Transport{Protocols: new(http.Protocols)}
	h2c.Protocols.SetUnencryptedHTTP2(true)
	t.Cleanup(h2c.CloseIdleConnections)
	return lobbypb.NewLobbyClient(&http.Client{Transport: h2c}, v.url, connect.WithGRPC())
}

func (v *testLobby) ticket(t *testing.T, watch bool) string {
	ticket, err := v.grpc(t).JoinRoom(v.ctx, &lobbypb.JoinRoomRequest{Code: v.code, Name: "Streamer", Watch: watch})
	require.NoError(t, err)
	return ticket.Token
}

func (v *testLobby) play(t *testing.T, ticket string) *grpcClient {
	s := &grpcClient{t: t, players: map[uint32]*player{}}
	s.open(v, object{"type": "hello", "version": 1, "token": ticket})
	return s
}

func (s *grpcClient) open(v *testLobby, first object) {
	ctx, cut := context.WithCancel(v.ctx)
	s.cut = cut
	stream, err := v.grpc(s.t).Play(ctx)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _, _ = stream.CloseRequest(), stream.CloseResponse() })
	s.stream = stream
	s.send(first)
}

func (s *grpcClient) send(frame object) {
	data, err := msgpack.Marshal(frame)
	require.NoError(s.t, err)
	require.NoError(s.t, s.stream.Send(&lobbypb.Frame{Data: data}))
}

func (s *grpcClient) until(holds func() bool) {
	for !holds() {
		frame, err := s.stream.Receive()
		require.NoError(s.t, err, s.bye)
		var events []event
		require.NoError(s.t, msgpack.Unmarshal(frame.Data, &events))
		for _, e := range events {
			s.apply(e)
		}
		if s.secret != "" && s.bye == "" && events[0].Type != "resumed" {
			s.frames++
			s.send(object{"type": "ack"})
		}
	}
}

func (s *grpcClient) apply(e event) {
	require.NotEqual(s.t, "error", e.Type, e.Text)
	s.bye, s.secret, s.tick = e.Reason, cmp.Or(e.Secret, s.secret), max(e.Tick, s.tick)
	if e.Type == "spawn" && e.Set["Record"] != nil {
		s.players[e.ID] = &player{id: e.ID, name: e.Set["Record"]["Name"].(string), body: object{}}
	}
	if p := s.players[e.ID]; p != nil {
		maps.Copy(p.body, e.Set["Body"])
		pos := components.Vec2{X: p.body["Pos.X"].(float32), Y: p.body["Pos.Y"].(float32)}
		if p.alive {
			p.walked += pos.Sub(p.pos).Len()
		}
		p.pos, p.alive = pos, p.body["Dead"] == false
	}
}

func (s *grpcClient) named(name string) *player {
	for _, p := range s.players {
		if p.name == name && p.alive {
			return p
		}
	}
	return nil
}

// ends waits for a goodbye, and for the status OK.
func (s *grpcClient) ends(reason string) {
	s.until(func() bool { return s.bye != "" })
	assert.Contains(s.t, s.bye, reason)
	_, err := s.stream.Receive()
	assert.ErrorIs(s.t, err, io.EOF)
}

func TestAGRPCStreamMovesAndSeesAGoClientMove(t *testing.T) {
	t.Parallel()
	v := newTestLobby(t)
	ticket := v.ticket(t, false)
	s := v.play(t, ticket)
	s.until(func() bool { return s.named("Streamer") != nil })
	me := s.named("Streamer")
	s.send(object{"type": "write", "id": me.id, "set": object{"Keys": object{
		"Move.X": -math.Copysign(1, float64(me.pos.X)), "Move.Y": -math.Copysign(1, float64(me.pos.Y)),
	}}})
	s.until(me.hasWalked)
	s.until(func() bool { return s.named("Gopher").hasWalked() })
	assert.Equal(t, "Streamer", receive(t, v, v.walkers))
	applicant := receive(t, v, v.applicants)
	assert.Equal(t, "plain grpc", applicant.Transport)
	assert.Contains(t, applicant.Remote, "127.0.0.1:")

	v.play(t, ticket).ends("used")
	require.NoError(t, s.stream.CloseRequest())
	s.ends("stream has ended")
}

func TestAGRPCStreamWatches(t *testing.T) {
	t.Parallel()
	v := newTestLobby(t)
	s := v.play(t, v.ticket(t, true))
	s.until(func() bool { return s.named("Gopher").hasWalked() })
	assert.Len(t, s.players, 1)
}

func TestAGRPCStreamOfVersion2ResumesAndMovesByTick(t *testing.T) {
	t.Parallel()
	v := newTestLobby(t)
	s := &grpcClient{t: t, players: map[uint32]*player{}}
	s.open(v, object{"type": "hello", "version": 2, "token": v.ticket(t, false)})
	s.until(func() bool { return s.named("Streamer") != nil })
	me := s.named("Streamer")

	s.cut()
	s.open(v, object{"type": "resume", "secret": s.secret, "received": s.frames})
	keys := object{"Move.X": -math.Copysign(1, float64(me.pos.X)), "Move.Y": -math.Copysign(1, float64(me.pos.Y))}
	for !me.hasWalked() {
		last := s.tick
		s.until(func() bool { return s.tick > last })
		s.send(object{"type": "input", "tick": s.tick + 4, "writes": []object{{"id": me.id, "set": object{"Keys": keys}}}})
	}
	assert.Equal(t, "Streamer", receive(t, v, v.walkers))
}
