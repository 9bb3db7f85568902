package lobby

import "cmp"

// Refusal is why the lobby would not do something. Its value is a name for programs; its Error is for people.
// Later releases may add values.
type Refusal string

// Why a request is refused.
const (
	ErrNoGame      Refusal = "no_game"     // no node hosts the game
	ErrNoRoom      Refusal = "no_room"     // no room has the code
	ErrBadText     Refusal = "bad_text"    // a name, title or key is too long, or a name or title has a control character
	ErrFull        Refusal = "full"        // every seat is taken or held
	ErrNoWatching  Refusal = "no_watching" // the game allows no spectators
	ErrTooOften    Refusal = "too_often"   // one of the Rates is used up
	ErrRoomLimit   Refusal = "room_limit"  // every node has its MaxRooms
	ErrDraining    Refusal = "draining"    // every node is shutting down
	ErrUnreachable Refusal = "unreachable" // the directory or another node has not answered
	ErrRoomFailed  Refusal = "room_failed" // the game's code has panicked
)

// Why a ticket is refused. A client's error matches replication.ErrNotAdmitted, and ends in the refusal's text.
const (
	ErrNoTicket  Refusal = "no_ticket"  // the token is not a ticket at all
	ErrExpired   Refusal = "expired"    // its TicketLife has passed
	ErrAltered   Refusal = "altered"    // its signature does not hold
	ErrReused    Refusal = "reused"     // it has admitted a client already, or its key has a newer ticket
	ErrWrongRoom Refusal = "wrong_room" // its room is on another node, or has closed
)

var refusalTexts = map[Refusal]string{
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

// Error explains the refusal to a player.
func (r Refusal) Error() string { return cmp.Or(refusalTexts[r], string(r)) }
