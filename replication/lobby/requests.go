package lobby

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxTextLength = 64  // characters
	maxKeyLength  = 256 // bytes, as in replication.Identity
	// matchTries bounds the rooms that a quick match tries, in case others have just filled them.
	matchTries = 4
)

// RoomRequest asks for a room.
type RoomRequest struct {
	_ [0]func() // lets it gain fields of any type

	// Game is the name of its rules.
	Game string
	// Title may be empty, and has up to 64 characters.
	Title string
	// Private keeps the room out of lists and quick matches.
	Private bool
	// Caller is as in [Guest].
	Caller string
}

// Guest is a player or spectator who asks for a ticket.
type Guest struct {
	_ [0]func() // lets it gain fields of any type

	// Name becomes the Name of the peer's Identity. It has up to 64 characters.
	Name string
	// Caller tells callers apart for [Rates], by an address or an account. The empty one is not limited.
	Caller string
	// Key, unless empty, becomes the Key of the peer's Identity, if the game's Admit returns none. It has up to 256 bytes.
	// Whoever gets a ticket with it becomes that player, so take it from a login that has been checked, never from a name.
	//
	// A key that has a place in a room gets a ticket for that same place, even if the room is full, and its unused ticket
	// for that room becomes void. No token or listing shows the key.
	Key string
}

// List returns a game's public rooms on all nodes, or for "" every game's, the fullest first.
// While the directory is out of reach it returns this node's, with [ErrUnreachable].
func (l *Lobby) List(ctx context.Context, game string) (rooms []Listing, err error) {
	nodes, err := l.allReports(ctx)
	if game != "" && err == nil && len(nodesHosting(nodes, game)) == 0 {
		return nil, l.countRefusal(ErrNoGame)
	}
	for _, n := range nodes {
		rooms = append(rooms, slices.DeleteFunc(n.Rooms, func(r Listing) bool { return r.Private || game != "" && r.Game != game })...)
	}
	slices.SortFunc(rooms, fullestFirst)
	return rooms, err
}

// Create opens a room on the least loaded node that will have it.
func (l *Lobby) Create(ctx context.Context, r RoomRequest) (Listing, error) {
	if err := checkRequest(r.Title, r.Caller, l.createLimit); err != nil {
		return Listing{}, l.countRefusal(err)
	}
	nodes, _ := l.allReports(ctx) // this node can do without the others
	t, err := l.askLeastLoaded(ctx, nodes, question{Verb: verbCreate, Game: r.Game, Title: r.Title, Private: r.Private})
	return t.Room, l.countRefusal(err)
}

// Join holds a seat in the room with a code, on whichever node.
func (l *Lobby) Join(ctx context.Context, code string, g Guest) (Ticket, error) {
	t, err := l.join(ctx, code, g, false)
	return t, l.countRefusal(err)
}

// Watch is Join for a spectator, who sees all of the room, owns nothing and affects nothing.
func (l *Lobby) Watch(ctx context.Context, code string, g Guest) (Ticket, error) {
	t, err := l.join(ctx, code, g, true)
	return t, l.countRefusal(err)
}

func (l *Lobby) join(ctx context.Context, code string, g Guest, watch bool) (Ticket, error) {
	if err := l.checkGuest(g); err != nil {
		return Ticket{}, err
	}
	q := question{Verb: verbJoin, Code: strings.ToUpper(strings.TrimSpace(code)), Name: g.Name, Key: []byte(g.Key), Watch: watch}
	if l.room(q.Code) != nil {
		return l.answer(q)
	}
	nodes, err := l.allReports(ctx)
	for _, n := range nodes {
		if slices.ContainsFunc(n.Rooms, func(r Listing) bool { return r.Code == q.Code }) {
			return l.ask(ctx, n.Node, q)
		}
	}
	return Ticket{}, cmp.Or[error](err, ErrNoRoom)
}

// QuickMatch holds a seat in the fullest public room of a game that has one, or else in a new room.
// A guest whose Key has a seat in a room of the game is sent back to that, even if it is private or its node is draining.
func (l *Lobby) QuickMatch(ctx context.Context, game string, g Guest) (Ticket, error) {
	if err := l.checkGuest(g); err != nil {
		return Ticket{}, l.countRefusal(err)
	}
	nodes, _ := l.allReports(ctx) // this node can do without the others
	if g.Key != "" {
		nodes[0].Seated = l.seatedKeys()
		digest := seatDigest(game, g.Key)
		for _, n := range slices.Clone(nodes) {
			code, ok := n.Seated[digest]
			if !ok {
				continue
			}
			t, err := l.ask(ctx, n.Node, question{Verb: verbReturn, Code: code, Name: g.Name, Key: []byte(g.Key)})
			if err == nil {
				return t, nil
			}
			if errors.Is(err, ErrUnreachable) {
				nodes = slices.DeleteFunc(nodes, func(other report) bool { return other.Node == n.Node })
			}
		}
	}
	rooms := vacancies(nodes, game)
	for tries := 0; len(rooms) > 0 && tries < matchTries; tries++ {
		best := rooms[0]
		t, err := l.ask(ctx, best.node, question{Verb: verbJoin, Code: best.Code, Name: g.Name, Key: []byte(g.Key)})
		if err == nil {
			return t, nil
		}
		rooms = rooms[1:]
		if errors.Is(err, ErrUnreachable) {
			nodes = slices.DeleteFunc(nodes, func(n report) bool { return n.Node == best.node })
			rooms = slices.DeleteFunc(rooms, func(v vacancy) bool { return v.node == best.node })
		}
	}
	if err := l.createLimit.take(g.Caller); err != nil {
		return Ticket{}, l.countRefusal(err)
	}
	t, err := l.askLeastLoaded(ctx, nodes, question{Verb: verbMatch, Game: game, Name: g.Name, Key: []byte(g.Key)})
	return t, l.countRefusal(err)
}

// askLeastLoaded asks one node after another, from the least loaded up, and returns the first refusal if all refuse.
func (l *Lobby) askLeastLoaded(ctx context.Context, nodes []report, q question) (Ticket, error) {
	nodes = nodesHosting(nodes, q.Game)
	if len(nodes) == 0 {
		return Ticket{}, ErrNoGame
	}
	nodes = slices.DeleteFunc(nodes, func(n report) bool { return n.Draining })
	slices.SortFunc(nodes, func(a, b report) int { return cmp.Or(a.load()-b.load(), cmp.Compare(a.Node, b.Node)) })
	var firstErr error
	for _, n := range nodes {
		t, err := l.ask(ctx, n.Node, q)
		if err == nil || errors.Is(err, ErrRoomFailed) {
			return t, err
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return Ticket{}, cmp.Or[error](firstErr, ErrDraining)
}

func nodesHosting(nodes []report, game string) []report {
	return slices.DeleteFunc(slices.Clone(nodes), func(n report) bool { return !slices.Contains(n.Games, game) })
}

func (l *Lobby) checkGuest(g Guest) error {
	if len(g.Key) > maxKeyLength {
		return fmt.Errorf("the player's key has %d bytes, and %d is the most; %w", len(g.Key), maxKeyLength, ErrBadText)
	}
	return checkRequest(g.Name, g.Caller, l.joinLimit)
}

// checkRequest checks a request's text, and only then counts it against its caller's limit.
func checkRequest(text, caller string, limit *callerLimit) error {
	if !utf8.ValidString(text) || utf8.RuneCountInString(text) > maxTextLength || strings.ContainsFunc(text, unicode.IsControl) {
		return ErrBadText
	}
	return limit.take(caller)
}
