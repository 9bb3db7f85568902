package lobby

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// A question is a request as one node puts it to another, which alone knows its rooms' seats for sure.
// Nodes of different releases share a lobby, so the JSON of questions, answers and reports only gains fields.
type question struct {
	Verb                    verb
	Game, Title, Code, Name string
	Private, Watch          bool
}

type verb string

const (
	create verb = "create"
	join   verb = "join"
	match  verb = "match" // join any public room, or else a new one
)

// An answer to create is a ticket with only its Room.
type answer struct {
	Ticket  Ticket
	Refusal Refusal
}

// ask puts a question to a node, which may be this one.
func (l *Lobby) ask(ctx context.Context, node string, q question) (Ticket, error) {
	if node == l.notary.node {
		return l.answer(q)
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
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
	return a.Ticket, nil
}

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
	data, _ = json.Marshal(a) // plain data always encodes
	return data
}

func (l *Lobby) answer(q question) (t Ticket, err error) {
	g := l.games[q.Game]
	switch {
	case q.Verb == join:
		if r := l.room(q.Code); r != nil {
			return r.issue(q.Name, q.Watch)
		}
		return t, ErrNoRoom
	case g == nil:
		return t, ErrNoGame
	case q.Verb == create:
		err = l.open(g, q.Title, q.Private, func(r *Room) { t.Room = r.Listing() })
	case q.Verb == match:
		t, err = l.match(g, q.Name)
	default:
		return t, fmt.Errorf("unknown verb %q", q.Verb)
	}
	if err == nil {
		l.publish() // before the answer, so that every node knows a code by the time that anybody does
	}
	return t, err
}

func (l *Lobby) match(g *hosted, name string) (t Ticket, err error) {
	l.matching.Lock()
	defer l.matching.Unlock()
	for _, v := range vacancies([]report{l.report()}, g.Rules.Name()) {
		if t, err := l.answer(question{Verb: join, Code: v.Code, Name: name}); err == nil {
			return t, nil
		}
	}
	err = l.open(g, "", false, func(r *Room) { t, _ = r.issue(name, false) }) // a new room has a seat
	return t, err
}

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
	slices.SortFunc(all, func(a, b vacancy) int { return cmp.Or(b.Players-a.Players, cmp.Compare(a.Code, b.Code)) })
	return all
}
