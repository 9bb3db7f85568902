//go:build !js

package service

import (
	"cmp"
	"context"
	"errors"
	"time"

	"connectrpc.com/connect"

	"github.com/oyako-net/oyako/replication/lobby"
	"github.com/oyako-net/oyako/replication/lobby/lobbypb"
)

var errNoService = errors.New("there is no such service here")

var refusalCodes = map[lobby.Refusal]connect.Code{
	lobby.ErrNoGame: connect.CodeNotFound, lobby.ErrNoRoom: connect.CodeNotFound,
	lobby.ErrBadText: connect.CodeInvalidArgument,
	lobby.ErrFull:    connect.CodeFailedPrecondition, lobby.ErrNoWatching: connect.CodeFailedPrecondition,
	lobby.ErrTooOften: connect.CodeResourceExhausted, lobby.ErrRoomLimit: connect.CodeResourceExhausted,
	lobby.ErrDraining: connect.CodeUnavailable, lobby.ErrUnreachable: connect.CodeUnavailable,
	lobby.ErrRoomFailed: connect.CodeInternal,
}

// toConnectError gives a refusal its status and metadata. A refused ticket is "permission denied".
func toConnectError(err error) error {
	reason, ok := errors.AsType[lobby.Refusal](err)
	if !ok {
		return err
	}
	failure := connect.NewError(cmp.Or(refusalCodes[reason], connect.CodePermissionDenied), err)
	failure.Meta().Set("Oyako-Refusal", string(reason))
	return failure
}

func (s *server) caller(ctx context.Context) (string, error) {
	call, _ := connect.CallInfoForHandlerContext(ctx) // every handler's context has it
	caller, err := s.opts.Caller(call.RequestHeader(), call.Peer().Addr)
	if err != nil {
		return "", connect.NewError(connect.CodeUnauthenticated, err)
	}
	return caller, nil
}

func (s *server) key(ctx context.Context) (string, error) {
	if s.opts.Key == nil {
		return "", nil
	}
	call, _ := connect.CallInfoForHandlerContext(ctx) // every handler's context has it
	key, err := s.opts.Key(call.RequestHeader())
	if err != nil {
		return "", connect.NewError(connect.CodeUnauthenticated, err)
	}
	return key, nil
}

func (s *server) ListRooms(ctx context.Context, r *lobbypb.ListRoomsRequest) (*lobbypb.ListRoomsResponse, error) {
	if _, err := s.caller(ctx); err != nil {
		return nil, err
	}
	rooms, err := s.lobby.List(ctx, r.Game)
	list := &lobbypb.ListRoomsResponse{Games: s.lobby.Games(), Partial: errors.Is(err, lobby.ErrUnreachable)}
	if err != nil && !list.Partial {
		return nil, toConnectError(err)
	}
	for _, listing := range rooms {
		list.Rooms = append(list.Rooms, roomToProto(listing))
	}
	return list, nil
}

func (s *server) CreateRoom(ctx context.Context, r *lobbypb.CreateRoomRequest) (*lobbypb.Room, error) {
	caller, err := s.caller(ctx)
	if err != nil {
		return nil, err
	}
	listing, err := s.lobby.Create(ctx, lobby.RoomRequest{Game: r.Game, Title: r.Title, Private: r.Private, Caller: caller})
	if err != nil {
		return nil, toConnectError(err)
	}
	return roomToProto(listing), nil
}

func (s *server) JoinRoom(ctx context.Context, r *lobbypb.JoinRoomRequest) (*lobbypb.Ticket, error) {
	if r.Watch {
		return s.ticket(ctx, s.lobby.Watch, r.Code, r.Name)
	}
	return s.ticket(ctx, s.lobby.Join, r.Code, r.Name)
}

func (s *server) QuickMatch(ctx context.Context, r *lobbypb.QuickMatchRequest) (*lobbypb.Ticket, error) {
	return s.ticket(ctx, s.lobby.QuickMatch, r.Game, r.Name)
}

func (s *server) ticket(ctx context.Context, issue func(context.Context, string, lobby.Guest) (lobby.Ticket, error), codeOrGame, name string) (*lobbypb.Ticket, error) {
	caller, err := s.caller(ctx)
	if err != nil {
		return nil, err
	}
	key, err := s.key(ctx)
	if err != nil {
		return nil, err
	}
	t, err := issue(ctx, codeOrGame, lobby.Guest{Name: name, Caller: caller, Key: key})
	if err != nil {
		return nil, toConnectError(err)
	}
	return &lobbypb.Ticket{Token: t.Token, Room: roomToProto(t.Room), ExpiresIn: int32(time.Until(t.Expires).Seconds())}, nil
}

func roomToProto(l lobby.Listing) *lobbypb.Room {
	return &lobbypb.Room{
		Code: l.Code, Game: l.Game, Title: l.Title, Private: l.Private,
		Seats: int32(l.Seats), Players: int32(l.Players), Spectators: int32(l.Spectators),
		Address: &lobbypb.Address{Udp: l.Address.UDP, Web: l.Address.Web, Api: l.Address.API},
	}
}
