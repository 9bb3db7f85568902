package inspect

import (
	"reflect"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/oyako-net/oyako/internal/codec/pack"
	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/link"
)

const (
	// maxNoteBytes is below the size of the control messages that any server accepts.
	maxNoteBytes = 8000
	// These keep the longest note within maxNoteBytes.
	queriesPerNote  = 12
	offencesPerNote = 8
	rangesPerNote   = 32
	maxText         = 120 // bytes of a name or value

	// maxBacklog is how many bytes may wait on the control channel before notes are held back.
	maxBacklog = 16 << 10
)

// note is a control message between a client's inspector and its server's, as a MessagePack
// array of its fields in this order. A server trusts none of it.
type note struct {
	First int64 // the number of the first of Queries, or of the first query that Inputs answers
	// From a client.
	Queries  []mispredictionQuery
	Offences []Offence
	Ranges   []rangeUpdate
	// From the server.
	Inputs []Punctuality
}

// mispredictionQuery asks the server whether a late input caused a misprediction. The cause lies in the ticks after Since.
type mispredictionQuery struct {
	Misprediction
	Since int64
}

var noteType = sync.OnceValue(func() *pack.Type {
	t, _ := pack.Compile(reflect.TypeFor[note](), nil) // cannot fail on plain data
	t.Finite = true
	return t
})

func congested(l *link.Link) bool { return l.Backlog(control.Channel) > maxBacklog }

func (n note) send(l *link.Link) {
	data, err := new(pack.Packer).Marshal(noteType(), reflect.ValueOf(&n), nil)
	if err == nil && len(data) <= maxNoteBytes {
		control.SendNote(l, data)
	}
}

// readNotes passes each received note to handle, and drops those that are malformed.
func (l *sessionLog) readNotes(handle func(*note)) {
	for _, data := range l.notes {
		n := new(note)
		if err := new(pack.Packer).Unmarshal(noteType(), data, reflect.ValueOf(n), nil); err == nil {
			handle(n)
		}
	}
	l.notes = nil
}

// sanitize cuts texts to maxText, and makes them safe to print in a terminal.
func sanitize(texts ...*string) {
	for _, text := range texts {
		*text = strings.Map(func(r rune) rune {
			if !unicode.IsGraphic(r) {
				return utf8.RuneError
			}
			return r
		}, *text)
		if len(*text) > maxText {
			*text = strings.ToValidUTF8((*text)[:maxText-len("…")], "") + "…"
		}
	}
}

func (m *Misprediction) sanitize() { sanitize(&m.Component, &m.Field, &m.Predicted, &m.Actual) }

func (o *Offence) sanitize() {
	sanitize(&o.System, &o.Source, &o.Component, &o.Field, &o.First, &o.Second)
}
