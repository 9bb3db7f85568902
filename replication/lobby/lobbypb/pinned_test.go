package lobbypb

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

// Clients in other languages depend on these names, numbers and types. Lines may be added, and never changed.
func TestTheProtocolIsPinned(t *testing.T) {
	var got []string
	file := File_oyako_lobby_v1_lobby_proto
	for i := range file.Messages().Len() {
		m := file.Messages().Get(i)
		for j := range m.Fields().Len() {
			f := m.Fields().Get(j)
			kind := f.Kind().String()
			if f.Message() != nil {
				kind = string(f.Message().Name())
			}
			if f.IsList() {
				kind = "[]" + kind
			}
			got = append(got, fmt.Sprintf("%s %d %s %s", m.Name(), f.Number(), f.JSONName(), kind))
		}
	}
	methods := file.Services().ByName("Lobby").Methods()
	for i := range methods.Len() {
		m := methods.Get(i)
		got = append(got, fmt.Sprintf("%s(%s) %s", m.FullName(), m.Input().Name(), m.Output().Name()))
	}
	assert.Equal(t, []string{
		"ListRoomsRequest 1 game string",
		"ListRoomsResponse 1 rooms []Room", "ListRoomsResponse 2 games []string", "ListRoomsResponse 3 partial bool",
		"CreateRoomRequest 1 game string", "CreateRoomRequest 2 title string", "CreateRoomRequest 3 private bool",
		"JoinRoomRequest 1 code string", "JoinRoomRequest 2 name string", "JoinRoomRequest 3 watch bool",
		"QuickMatchRequest 1 game string", "QuickMatchRequest 2 name string",
		"Room 1 code string", "Room 2 game string", "Room 3 title string", "Room 4 private bool",
		"Room 5 seats int32", "Room 6 players int32", "Room 7 spectators int32", "Room 8 address Address",
		"Address 1 udp string", "Address 2 web string", "Address 3 api string",
		"Ticket 1 token string", "Ticket 2 room Room", "Ticket 3 expiresIn int32",
		"Frame 1 data bytes",
		"oyako.lobby.v1.Lobby.ListRooms(ListRoomsRequest) ListRoomsResponse",
		"oyako.lobby.v1.Lobby.CreateRoom(CreateRoomRequest) Room",
		"oyako.lobby.v1.Lobby.JoinRoom(JoinRoomRequest) Ticket",
		"oyako.lobby.v1.Lobby.QuickMatch(QuickMatchRequest) Ticket",
		"oyako.lobby.v1.Lobby.Play(Frame) Frame",
	}, got)
}
