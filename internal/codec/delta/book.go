package delta

import (
	"errors"

	"github.com/oyako-net/oyako/internal/codec/bitio"
)

var errMalformed = errors.New("malformed encoding")

// DefaultTables is the code tables that both sides start with. Its methods work on the nil pointer.
var DefaultTables *CodeTables

// CodeTables holds the predictors and prefix codes for every format and context. Both sides must use the same
// tables for a record. It is immutable, so equal pointers mean equal tables. Malformed input fails the reader.
type CodeTables struct {
	pages []*page // by format id; nil where nothing has been learnt
}

type page struct {
	format *Format
	models [contexts]*model
}

func (b *CodeTables) model(f *Format, context int) *model {
	if b != nil && f.ID() < len(b.pages) && b.pages[f.ID()] != nil {
		return b.pages[f.ID()].models[context]
	}
	return f.defaults.models[context]
}

// with returns a copy of b with one model replaced.
func (b *CodeTables) with(f *Format, context int, m *model) *CodeTables {
	var pages []*page
	if b != nil {
		pages = b.pages
	}
	next := &CodeTables{make([]*page, max(len(pages), f.ID()+1))}
	copy(next.pages, pages)
	p := &page{f, f.defaults.models}
	if old := next.pages[f.ID()]; old != nil {
		p.models = old.models
	}
	p.models[context] = m
	next.pages[f.ID()] = p
	return next
}

// WriteChanges appends what a holder of old, an ancestor of these tables, lacks.
// It calls name to write which format a change is for.
func (b *CodeTables) WriteChanges(w *bitio.Writer, old *CodeTables, name func(*Format)) {
	if b != nil {
		for _, p := range b.pages {
			if p == nil {
				continue
			}
			for context, m := range p.models {
				if m != old.model(p.format, context) {
					w.Bool(true)
					name(p.format)
					w.Uint(uint64(context))
					m.source.write(w)
				}
			}
		}
	}
	w.Bool(false)
}

// ReadChanges returns the tables that WriteChanges described to a holder of these.
// It calls named to read which format a change is for; nil means an unknown one.
func (b *CodeTables) ReadChanges(r *bitio.Reader, named func() *Format) (*CodeTables, error) {
	for old := b; r.Bool(); {
		f, context := named(), r.Below(contexts)
		// A model takes far more memory than bits, so none may come twice.
		if f == nil || len(f.Lanes()) > maxTrainedLanes || b.model(f, context) != old.model(f, context) {
			return nil, errMalformed
		}
		d := readDraft(r, f.Lanes())
		if r.Failed() {
			return nil, errMalformed
		}
		b = b.with(f, context, d.build())
	}
	if r.Failed() {
		return nil, errMalformed
	}
	return b, nil
}

// draft is a model in the form that is fitted and sent.
type draft struct {
	predictors []predictor
	residuals  []lengths
	masks      []lengths
}

func (d *draft) write(w *bitio.Writer) {
	for i, p := range d.predictors {
		w.Uint(uint64(p.rule))
		if p.rule == driven {
			w.Uint(uint64(p.driver))
		}
		if p.rule == driven || p.rule == linear {
			w.Int(int64(p.gain))
		}
		d.residuals[i].write(w)
	}
	for i := range d.masks {
		d.masks[i].write(w)
	}
}

func readDraft(r *bitio.Reader, lanes []Lane) *draft {
	d := &draft{
		predictors: make([]predictor, len(lanes)),
		residuals:  make([]lengths, len(lanes)),
		masks:      make([]lengths, (len(lanes)+VectorLanes-1)/VectorLanes),
	}
	for i, lane := range lanes {
		p := predictor{rule: rule(r.Below(int(rules))), shift: shiftOf(lane)}
		if p.rule == driven {
			p.driver = uint16(r.Below(len(lanes)))
		}
		if p.rule == driven || p.rule == linear {
			p.gain = int32(r.Int())
		}
		d.predictors[i] = p
		d.residuals[i].read(r, classes)
	}
	for g := range d.masks {
		d.masks[g].read(r, 1<<d.groupSize(g))
	}
	return d
}

func (d *draft) groupSize(g int) int { return min(VectorLanes, len(d.predictors)-g*VectorLanes) }

// build makes the model, which keeps d.
func (d *draft) build() *model {
	m := &model{predictors: d.predictors, source: d}
	for i, p := range d.predictors {
		if p.rule == driven {
			m.driven = append(m.driven, uint16(i))
		}
		m.residuals = append(m.residuals, newCode(&d.residuals[i], classBits))
	}
	for g := range d.masks {
		m.masks = append(m.masks, newCode(&d.masks[g], d.groupSize(g)))
	}
	return m
}
