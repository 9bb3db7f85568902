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
	// maxNoteBytes is below the size of the notices that any server takes.
	maxNoteBytes = 8000
	// maxBacklog is how many bytes may wait on the notices' channel before notes are held back.
	maxBacklog = 16 << 10
	maxText    = 120 // bytes of a name or value
)

// note is what inspectors tell each other, in MessagePack. A server trusts none of it.
type note struct {
	// From a client. Doubts are numbered on from First.
	First    int64
	Doubts   []doubt
	Offences []Offence
	Ranges   []usage
	// From the server: the answers to the doubts from First on.
	Inputs []Punctuality
}

// doubt is a misprediction, whose cause lies in the ticks after Since.
type doubt struct {
	Misprediction
	Since int64
}

var noteType = sync.OnceValue(func() *pack.Type {
	t, _ := pack.Inspect(reflect.TypeFor[note](), nil) // it holds plain data
	t.Finite = true
	return t
})

func congested(l *link.Link) bool { return l.Backlog(control.Channel) > maxBacklog }

func (n *note) send(l *link.Link) {
	if data, err := new(pack.Packer).Marshal(noteType(), reflect.ValueOf(n), nil); err == nil && len(data) <= maxNoteBytes {
		control.SendNote(l, data)
	}
}

// readNotes hands over the notes that have come, and drops those that are malformed.
func (l *line) readNotes(take func(*note)) {
	for _, data := range l.notes {
		if n := new(note); new(pack.Packer).Unmarshal(noteType(), data, reflect.ValueOf(n), nil) == nil {
			take(n)
		}
	}
	l.notes = nil
}

// tidy makes texts short, and safe to print in a terminal.
func tidy(texts ...*string) {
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

func (m *Misprediction) tidy() { tidy(&m.Component, &m.Field, &m.Predicted, &m.Actual) }

func (o *Offence) tidy() { tidy(&o.System, &o.Source, &o.Component, &o.Field, &o.First, &o.Second) }
