// Package lobby runs many rooms of any games in one process, behind one set of listeners.
//
// A player asks to join a room, usually through package service, and is given a [Ticket]. An ordinary replication.Client
// with that ticket as its token then reaches the room. A request or ticket that is turned down yields a [Refusal].
//
//   - Start a node: [New], [Game], [Lobby.Listen]
//   - List and open rooms: [Lobby.List], [Lobby.Create]
//   - Get a ticket: [Lobby.Join], [Lobby.QuickMatch], [Lobby.Watch]
//   - Let a player return to its seat, or give it up: [Guest.Key], [Room.CancelTicket]
//   - Run game code in a room: [Game.Host], [Room.OnUpdate], [Room.Do]
//   - Make several nodes one lobby, in which each lists, creates and joins for all: [Directory]
//   - Monitor and shut down: [Lobby.Stats], [Lobby.Drain], [Lobby.Close]
package lobby
