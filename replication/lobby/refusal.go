package lobby

import "cmp"

// Refusal is why the lobby would not do something. Its value is a name for programs; its Error is for people.
type Refusal string

// Why a request is refused.
const (
	ErrNoGame      Refusal = "no_game"
	ErrNoRoom      Refusal = "no_room"
	ErrBadText     Refusal = "bad_text"
	ErrFull        Refusal = "full"
	ErrNoWatching  Refusal = "no_watching"
	ErrTooOften    Refusal = "too_often"
	ErrRoomLimit   Refusal = "room_limit"
	ErrDraining    Refusal = "draining"
	ErrUnreachable Refusal = "unreachable"
	ErrRoomFailed  Refusal = "room_failed"
)

// Why a ticket is refused. A client's error matches replication.ErrRefused, and ends in the refusal's text.
const (
	ErrNoTicket  Refusal = "no_ticket"
	ErrExpired   Refusal = "expired"
	ErrAltered   Refusal = "altered"
	ErrReused    Refusal = "reused"
	ErrWrongRoom Refusal = "wrong_room"
)

var explanations = map[Refusal]string{
	ErrNoGame:      "there is no such game",
	ErrNoRoom:      "there is no room with that code; it may have closed",
	ErrBadText:     "a name or title may have up to 64 characters, and no control characters",
	ErrFull:        "the room is full",
	ErrNoWatching:  "this game has no spectators",
	ErrTooOften:    "too many requests; try again in a moment",
	ErrRoomLimit:   "there are too many rooms; join one, or try again later",
	ErrDraining:    "the server is shutting down, and opens no more rooms",
	ErrUnreachable: "the other servers cannot be reached; try again in a moment",
	ErrRoomFailed:  "the room has ended on a fault in the game",
	ErrNoTicket:    "this server admits by ticket; ask its lobby for one",
	ErrExpired:     "the ticket has expired; join again",
	ErrAltered:     "the ticket has been altered",
	ErrReused:      "the ticket has been used already; join again",
	ErrWrongRoom:   "the ticket is for a room that is not on this server",
}

func (r Refusal) Error() string { return cmp.Or(explanations[r], string(r)) }
