// Package lobby runs many rooms of any games in one process, behind one set of listeners.
//
// A player asks for a seat with [Lobby.Join] or [Lobby.QuickMatch], usually through package service, and
// is given a [Ticket]. An ordinary replication.Client with that ticket as its token then reaches the room.
//
// Lobbies that share a [Directory] are the nodes of one: each lists, creates and joins for all.
//
// Whenever a request or a ticket is turned down, the error is a [Refusal].
package lobby
