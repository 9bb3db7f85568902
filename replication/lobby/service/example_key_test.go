//go:build !js

package service_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/lobby"
	"github.com/oyako-net/oyako/replication/lobby/service"
)

// A login gives each player a key, so one who asks twice holds one seat.
func ExampleOptions_key() {
	l, err := lobby.New(nil, lobby.Game{Rules: ecs.NewGame("arena"), Seats: 4})
	check(err)
	defer l.Close()
	room, err := l.Create(context.Background(), lobby.RoomRequest{Game: "arena"})
	check(err)

	accounts := map[string]string{"Bearer 4f1c": "ann", "Bearer 9be2": "bob"}
	mux := http.NewServeMux()
	check(service.Mount(mux, l, &service.Options{
		Key: func(header http.Header) (string, error) {
			account, ok := accounts[header.Get("Authorization")]
			if !ok {
				return "", errors.New("log in first")
			}
			return account, nil
		},
	}))

	for _, login := range []string{"Bearer 4f1c", "Bearer 4f1c", "Bearer 9be2", "Bearer 0000"} {
		request := httptest.NewRequest(http.MethodPost, "/oyako.lobby.v1.Lobby/JoinRoom", strings.NewReader(`{"code": "`+room.Code+`"}`))
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Authorization", login)
		response := httptest.NewRecorder()
		mux.ServeHTTP(response, request)

		rooms, err := l.List(context.Background(), "arena")
		check(err)
		fmt.Printf("%s, seats taken: %d\n", http.StatusText(response.Code), rooms[0].Players)
	}
	// Output:
	// OK, seats taken: 1
	// OK, seats taken: 1
	// OK, seats taken: 2
	// Unauthorized, seats taken: 2
}
