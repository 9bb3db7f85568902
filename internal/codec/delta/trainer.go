package delta

import (
	"slices"

	"github.com/oyako-net/oyako/internal/codec/bitio"
)

const (
	maxTrainedLanes = 128     // wider rows keep the default models
	maxSamples      = 2048    // per format and context
	maxSampleLanes  = 1 << 15 // fewer samples of wide rows, to bound memory
	minSamples      = 32      // before the first fit
	steadySamples   = 6       // per step, once a context has aged
	seasonSteps     = 4096    // after which a context that has been rare forgets its samples
	rareRecords     = 2048    // in a season
	maxVain         = 3       // each doubles the wait for the next
	effortPerStep   = 1024    // samples of a lane that are fitted in one step, which keeps it short; a few times more in a busy one
)

// Trainer learns better code tables from the records that are sent. The zero value is ready to use.
// It is not safe for concurrent use.
type Trainer struct {
	tables  *CodeTables
	byID    []*[contexts]*samples
	all     []*samples
	fitting fitter
	random  uint32
	steps   int
}

// samples are recent records of one format in one context.
type samples struct {
	format  *Format
	context int
	rows    []uint32 // per sample: age, reach, then the row and its newer and older baseline
	room    int      // samples that rows may hold
	next    int      // the sample to overwrite once it is full

	skip, stride int // records until the next sample, and on average between two
	seen         int // records in this step
	total        int // records so far, halved at each change of model
	season       int // records in this season
	unfitted     int // records since the last fit
	steps        int
	fresh        int // samples since the last fit
	vain         int // fits in a row that were not worth sending
	due          int // fresh samples that call for another
}

func (s *samples) size() int { return 2 + 3*len(s.format.Lanes()) }
func (s *samples) len() int  { return len(s.rows) / s.size() }

func (s *samples) at(i int) (row, newer, older []uint32, age, reach int64) {
	n := len(s.format.Lanes())
	v := s.rows[i*(2+3*n):]
	return v[2:][:n], v[2+n:][:n], v[2+2*n:][:n], int64(v[0]), int64(v[1])
}

// Tables returns the best tables so far.
func (t *Trainer) Tables() *CodeTables { return t.tables }

// Encode is [Book.Encode], and learns from the record.
func (t *Trainer) Encode(w *bitio.Writer, b *CodeTables, f *Format, row Row, base Baseline) {
	context := b.encode(w, f, row, &base)
	if len(f.Lanes()) == 0 || len(f.Lanes()) > maxTrainedLanes {
		return
	}
	s := t.samplesOf(f, context)
	s.seen++
	if s.skip--; s.skip < 0 && t.fitting.samples != s {
		_, newer, older, reach := inputs(f, &base)
		t.sample(s, row.Lanes, newer, older, base.Age, reach)
	}
}

func (t *Trainer) samplesOf(f *Format, context int) *samples {
	if f.ID() >= len(t.byID) || t.byID[f.ID()] == nil || t.byID[f.ID()][context] == nil {
		t.open(f, context)
	}
	return t.byID[f.ID()][context]
}

func (t *Trainer) open(f *Format, context int) {
	for f.ID() >= len(t.byID) {
		t.byID = append(t.byID, nil)
	}
	if t.byID[f.ID()] == nil {
		t.byID[f.ID()] = new([contexts]*samples)
	}
	s := &samples{format: f, context: context, room: min(maxSamples, maxSampleLanes/len(f.Lanes())), due: minSamples}
	t.byID[f.ID()][context] = s
	t.all = append(t.all, s)
}

// sample keeps a record. The gap to the next is random, lest it keep falling on the same entities.
func (t *Trainer) sample(s *samples, row, newer, older []uint32, age int, reach int64) {
	t.random = t.random*1664525 + 1013904223
	s.skip = int(t.random>>8) % (2*s.stride + 1)
	s.fresh++
	v := s.space()
	v[0], v[1] = uint32(age), uint32(reach)
	n := copy(v[2:], row)
	copy(v[2+n:], newer)
	copy(v[2+2*n:], older)
}

// space returns the place for one more sample.
func (s *samples) space() []uint32 {
	if end := len(s.rows); s.len() < s.room {
		if end+s.size() > cap(s.rows) {
			s.rows = slices.Grow(s.rows, min(max(15*end, minSamples*s.size()), s.room*s.size()-end))
		}
		s.rows = s.rows[:end+s.size()]
		return s.rows[end:]
	}
	s.next = (s.next + 1) % s.room
	return s.rows[s.next*s.size():][:s.size()]
}

// Step does a bounded piece of learning. Call it once after each snapshot.
func (t *Trainer) Step() {
	if t.steps++; t.steps%seasonSteps == 0 {
		t.forgetRare()
	}
	records := 0
	for _, s := range t.all {
		if s.seen > 0 {
			// A young context samples eagerly, so that it soon has a model and soon forgets its start.
			s.stride = s.seen / max(steadySamples, s.room/(4+s.steps))
			s.total, s.unfitted, records = s.total+s.seen, s.unfitted+s.seen, records+s.seen
			s.season, s.seen = s.season+s.seen, 0
			s.steps++
		}
	}
	// A first model is urgent, and quick to fit; a better one is neither.
	for effort := 0; effort < max(effortPerStep, min(records/2, 4*effortPerStep)); {
		if t.fitting.samples == nil && !t.beginFit() {
			return
		}
		if effort += minSamples + t.fitting.samples.len(); t.fitting.step() {
			t.endFit()
		}
	}
}

// forgetRare keeps contexts that are seldom used from gathering samples, and models, for days.
func (t *Trainer) forgetRare() {
	for _, s := range t.all {
		if s.season < rareRecords && s != t.fitting.samples {
			*s = samples{format: s.format, context: s.context, room: s.room, due: minSamples}
		}
		s.season = 0
	}
}

// beginFit picks, of the contexts that are due, the one with the most to gain: many records since its last fit, and few before.
func (t *Trainer) beginFit() bool {
	var best *samples
	gain := func(s *samples) float64 { return float64(s.unfitted) * float64(s.fresh) / float64(s.due*s.len()) }
	for _, s := range t.all {
		if s.fresh >= s.due && (best == nil || gain(s) > gain(best)) {
			best = s
		}
	}
	if best != nil {
		best.fresh, best.due, best.unfitted = 0, best.len(), 0
		t.fitting.begin(best, t.tables.model(best.format, best.context))
	}
	return best != nil
}

// endFit adopts the fitted model if it repays its own delivery, supposing that
// as many records are to come as have passed.
func (t *Trainer) endFit() {
	f, s := &t.fitting, t.fitting.samples
	f.samples = nil
	size := f.size()
	saved := f.oldBits - f.newBits - size/4 // a fit flatters the samples that it was made from
	if saved*64 > f.oldBits && int64(saved)*int64(s.total) > int64(size)*int64(s.len()) {
		d := &draft{slices.Clone(f.predictors), slices.Clone(f.residuals), slices.Clone(f.masks)}
		t.tables = t.tables.with(s.format, s.context, d.build())
		s.total, s.vain = s.total/2, 0
	} else if s.len() == s.room {
		s.vain = min(s.vain+1, maxVain)
		s.due <<= s.vain
	}
}
