package lobby

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"
)

// question is a request to the node that runs a room or is to open one, since only that node knows the room's reservations.
// Nodes of different releases share a lobby, so the JSON of questions, answers and reports only gains fields.
type question struct {
	Verb                    verb
	Game, Title, Code, Name string
	Private, Watch          bool
	Key                     []byte `json:",omitempty"` // not a string, in which JSON would replace whatever is not UTF-8
}

// verb is what a question asks for.
type verb string

const (
	verbCreate verb = "create"
	verbJoin   verb = "join"
	verbMatch  verb = "match"  // join any public room, or else a new one
	verbReturn verb = "return" // join, but only if the key has a seat in the room
)

// answer is the reply to a question. For verbCreate, the ticket has only its Room.
type answer struct {
	Ticket  Ticket
	Refusal Refusal
	// Sent is the time by the answering node's clock, as Ticket.Expires is. Older nodes leave it out.
	Sent time.Time `json:",omitzero"`
}

// ask sends a question to a node, which may be this one.
func (l *Lobby) ask(ctx context.Context, node string, q question) (Ticket, error) {
	if node == l.signer.node {
		return l.answer(q)
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	asked := time.Now()
	data, _ := json.Marshal(q) // plain data always encodes
	data, err := l.opts.Directory.Ask(ctx, node, data)
	var a answer
	if err == nil {
		err = json.Unmarshal(data, &a)
	}
	switch {
	case err != nil:
		l.opts.Log.Warn("a node has not answered", "node", node, "why", err)
		return Ticket{}, ErrUnreachable
	case a.Refusal != "":
		return Ticket{}, a.Refusal
	}
	if !a.Sent.IsZero() && !a.Ticket.Expires.IsZero() {
		// The nodes' clocks may differ. Counting from the question makes the time early rather than late.
		a.Ticket.Expires = asked.Add(a.Ticket.Expires.Sub(a.Sent))
	}
	return a.Ticket, nil
}

// answerRemote answers a question that has come through the directory.
func (l *Lobby) answerRemote(data []byte) []byte {
	var q question
	var a answer
	err := json.Unmarshal(data, &q)
	if err == nil {
		a.Ticket, err = l.answer(q)
	}
	if err != nil && !errors.As(err, &a.Refusal) {
		l.opts.Log.Warn("a node's question makes no sense; is it of another release?", "why", err)
		a.Refusal = ErrUnreachable
	}
	a.Sent = time.Now()
	data, _ = json.Marshal(a) // plain data always encodes
	return data
}

func (l *Lobby) answer(q question) (t Ticket, err error) {
	g := l.games[q.Game]
	switch {
	case q.Verb == verbJoin, q.Verb == verbReturn:
		if r := l.room(q.Code); r != nil {
			return r.issueTicket(q)
		}
		return t, ErrNoRoom
	case g == nil:
		return t, ErrNoGame
	case q.Verb == verbCreate:
		err = l.openRoom(g, q.Title, q.Private, func(r *Room) { t.Room = r.Listing() })
	case q.Verb == verbMatch:
		t, err = l.matchLocally(g, question{Verb: verbJoin, Name: q.Name, Key: q.Key})
	default:
		return t, fmt.Errorf("unknown verb %q", q.Verb)
	}
	if err == nil {
		l.publish() // before the answer, so that every node knows a code by the time that anybody does
	}
	return t, err
}

// matchLocally issues a ticket for the fullest vacancy on this node, or else for a new room.
func (l *Lobby) matchLocally(g *hostedGame, join question) (t Ticket, err error) {
	l.matchMu.Lock()
	defer l.matchMu.Unlock()
	for _, v := range vacancies([]report{l.ownReport()}, g.Rules.Name()) {
		join.Code = v.Code
		if t, err := l.answer(join); err == nil {
			return t, nil
		}
	}
	err = l.openRoom(g, "", false, func(r *Room) { t, _ = r.issueTicket(join) }) // a new room cannot be full
	return t, err
}

// vacancy is a public room that is not full, and its node.
type vacancy struct {
	Listing
	node string
}

// vacancies returns the rooms that a quick match may join, the fullest first.
func vacancies(nodes []report, game string) (all []vacancy) {
	for _, n := range nodes {
		for _, r := range n.Rooms {
			if r.Game == game && !r.Private && r.Players < r.Seats && !n.Draining {
				all = append(all, vacancy{r, n.Node})
			}
		}
	}
	slices.SortFunc(all, func(a, b vacancy) int { return fullestFirst(a.Listing, b.Listing) })
	return all
}

func fullestFirst(a, b Listing) int { return cmp.Or(b.Players-a.Players, cmp.Compare(a.Code, b.Code)) }
