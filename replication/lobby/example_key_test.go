//go:build !js

package lobby_test

import (
	"context"
	"fmt"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/lobby"
)

// A room is full for everyone but the player whose key holds its seat.
func ExampleGuest_key() {
	ctx := context.Background()
	l, err := lobby.New(nil, lobby.Game{Rules: ecs.NewGame("solitaire"), Seats: 1})
	check(err)
	defer l.Close()
	ann := lobby.Guest{Name: "Ann", Key: "account 17"} // from a login that has been checked
	ticket, err := l.QuickMatch(ctx, "solitaire", ann)
	check(err)

	for _, guest := range []lobby.Guest{{Name: "Bob", Key: "account 18"}, ann} {
		_, err := l.Join(ctx, ticket.Room.Code, guest)
		fmt.Println(guest.Name, "gets a ticket:", err == nil)
	}
	// Output:
	// Bob gets a ticket: false
	// Ann gets a ticket: true
}

// A player changes her mind before she has connected, and her seat is free at once.
func ExampleRoom_CancelTicket() {
	l, err := lobby.New(nil, lobby.Game{Rules: ecs.NewGame("duel"), Seats: 2})
	check(err)
	defer l.Close()
	ann := lobby.Guest{Name: "Ann", Key: "account 17"}
	ticket, err := l.QuickMatch(context.Background(), "duel", ann)
	check(err)
	room, err := l.Find(ticket.Token)
	check(err)
	fmt.Println("seats taken:", room.Listing().Players)

	room.CancelTicket(ann.Key)
	fmt.Println("seats taken:", room.Listing().Players)
	// Output:
	// seats taken: 1
	// seats taken: 0
}
