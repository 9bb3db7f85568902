package delta

import (
	"math/bits"
	"slices"

	"github.com/oyako-net/oyako/internal/codec/bitio"
)

const (
	maxTrainedLanes  = 128     // wider rows keep the default models
	maxSamples       = 2048    // per format and context
	maxSampleLanes   = 1 << 15 // fewer samples of wide rows, to bound memory
	minSamples       = 32      // before the first fit
	steadySamples    = 6       // taken per step, once a context has been in use for long
	expirySteps      = 4096    // between two calls of expireRare
	minExpiryRecords = 2048    // a context with fewer records in that time loses its samples
	maxBackoff       = 3       // how often the wait for the next fit can double
	workPerStep      = 1024    // samples times lanes fitted in one step, which keeps it short; up to four times that in a busy one
)

// Trainer learns better code tables from the records that are sent. The zero value is ready to use.
// It is not safe for concurrent use.
type Trainer struct {
	tables  *CodeTables
	sets    []*sampleSet // by format id and then context; nil until used
	all     []*sampleSet // those in use
	fitter  fitter
	scratch bitio.Writer // to measure a fitted model
	random  uint32       // the state of a linear congruential generator
	steps   int
}

// sampleSet holds recent records of one format in one context, and the counts that say when to fit a model to them.
type sampleSet struct {
	format   *Format
	context  int
	data     []uint32 // per sample: age, ageRatio, then the row and its newer and older baseline
	capacity int      // in samples
	next     int      // the sample to overwrite once it is full

	skip, meanGap int // records until the next sample, and on average between two
	activeSteps   int // steps that have had a record

	stepRecords     int // in this step
	totalRecords    int // so far, halved at each change of model
	expiryRecords   int // since the last expireRare
	recordsSinceFit int

	newSamples   int // since the last fit
	fitThreshold int // the newSamples at which another fit is due
	backoff      int // fits in a row that were not worth sending, up to maxBackoff
}

func (s *sampleSet) sampleSize() int { return 2 + 3*len(s.format.Lanes()) }
func (s *sampleSet) len() int        { return len(s.data) / s.sampleSize() }

func (s *sampleSet) at(i int) (row, newer, older []uint32, age, ratio int64) {
	n := len(s.format.Lanes())
	v := s.data[i*(2+3*n):]
	return v[2:][:n], v[2+n:][:n], v[2+2*n:][:n], int64(v[0]), int64(v[1])
}

// allocate returns the memory for one more sample. In a full set it is that of an old one.
func (s *sampleSet) allocate() []uint32 {
	if end := len(s.data); s.len() < s.capacity {
		if end+s.sampleSize() > cap(s.data) {
			s.data = slices.Grow(s.data, min(max(15*end, minSamples*s.sampleSize()), s.capacity*s.sampleSize()-end))
		}
		s.data = s.data[:end+s.sampleSize()]
		return s.data[end:]
	}
	s.next = (s.next + 1) % s.capacity
	return s.data[s.next*s.sampleSize():][:s.sampleSize()]
}

// Tables returns the best tables so far.
func (t *Trainer) Tables() *CodeTables { return t.tables }

// Encode is [CodeTables.Encode], and learns from the record.
func (t *Trainer) Encode(w *bitio.Writer, ct *CodeTables, f *Format, row Row, base Baseline) {
	context := ct.encode(w, f, row, &base)
	if len(f.Lanes()) == 0 || len(f.Lanes()) > maxTrainedLanes {
		return
	}
	s := t.samplesOf(f, context)
	s.stepRecords++
	s.skip--
	if s.skip < 0 && t.fitter.samples != s {
		_, newer, older, ratio := predictionInputs(f, &base)
		t.sample(s, row.Lanes, newer, older, base.Age, ratio)
	}
}

// EncodeRun is [CodeTables.EncodeRun], and learns from the records.
func (t *Trainer) EncodeRun(w *bitio.Writer, ct *CodeTables, f *Format, run *Run) {
	coder := runCoder{Run: run}
	ct.encodeRun(w, f, &coder)
	t.observe(f, run, coder.context, (1<<run.Count-1)&^coder.idleRecords, coder.ratio)
	t.observe(f, run, coder.context-stateMoving+stateIdle, coder.idleRecords, 0)
}

// observe counts the records of a run that are in one context, given as a bit mask, and samples some of them.
func (t *Trainer) observe(f *Format, run *Run, context int, records uint64, ratio int64) {
	if records == 0 {
		return
	}
	s, n := t.samplesOf(f, context), len(f.Lanes())
	s.stepRecords += bits.OnesCount64(records)
	for s.skip < bits.OnesCount64(records) && t.fitter.samples != s {
		for ; s.skip > 0; s.skip-- {
			records &= records - 1
		}
		i := bits.TrailingZeros64(records)
		t.sample(s, run.Rows[i].Lanes(n), run.Newer[i].Lanes(n), run.Older[i].Lanes(n), run.Age, ratio)
		records &= records - 1
	}
	s.skip -= bits.OnesCount64(records)
}

// samplesOf returns the sample set of a format and context, which it makes on first use.
func (t *Trainer) samplesOf(f *Format, context int) *sampleSet {
	i := f.ID()*numContexts + context
	for i >= len(t.sets) {
		t.sets = append(t.sets, nil)
	}
	if t.sets[i] == nil {
		t.sets[i] = &sampleSet{format: f, context: context, capacity: min(maxSamples, maxSampleLanes/len(f.Lanes())), fitThreshold: minSamples}
		t.all = append(t.all, t.sets[i])
	}
	return t.sets[i]
}

// sample keeps a record. The gap to the next is random, so that samples do not keep falling on the same entities.
func (t *Trainer) sample(s *sampleSet, row, newer, older []uint32, age int, ratio int64) {
	t.random = t.random*1664525 + 1013904223
	s.skip = int(t.random>>8) % (2*s.meanGap + 1)
	s.newSamples++
	v := s.allocate()
	v[0], v[1] = uint32(age), uint32(ratio)
	n := copy(v[2:], row)
	copy(v[2+n:], newer)
	copy(v[2+2*n:], older)
}

// Step does a bounded piece of learning. Call it once after each snapshot.
func (t *Trainer) Step() {
	t.steps++
	if t.steps%expirySteps == 0 {
		t.expireRare()
	}
	records := 0
	for _, s := range t.all {
		if s.stepRecords > 0 {
			// A new context samples often, so that it soon has a model and soon overwrites its first records.
			s.meanGap = s.stepRecords / max(steadySamples, s.capacity/(4+s.activeSteps))
			s.totalRecords += s.stepRecords
			s.recordsSinceFit += s.stepRecords
			s.expiryRecords += s.stepRecords
			records += s.stepRecords
			s.stepRecords = 0
			s.activeSteps++
		}
	}
	// A fit costs by its samples, so a context's first model, which is the urgent one, is quickly done.
	for work := 0; work < max(workPerStep, min(records/2, 4*workPerStep)); {
		if t.fitter.samples == nil && !t.beginFit() {
			return
		}
		work += minSamples + t.fitter.samples.len()
		if t.fitter.step() {
			t.endFit()
		}
	}
}

// expireRare drops the samples of contexts that are seldom used, which would otherwise gather samples and models for days.
func (t *Trainer) expireRare() {
	for _, s := range t.all {
		if s.expiryRecords < minExpiryRecords && s != t.fitter.samples {
			*s = sampleSet{format: s.format, context: s.context, capacity: s.capacity, fitThreshold: minSamples}
		}
		s.expiryRecords = 0
	}
}

// beginFit starts on the due context that has the most to gain: many records since its last fit, and few before.
// It reports whether any was due.
func (t *Trainer) beginFit() bool {
	var best *sampleSet
	benefit := func(s *sampleSet) float64 {
		return float64(s.recordsSinceFit) * float64(s.newSamples) / float64(s.fitThreshold*s.len())
	}
	for _, s := range t.all {
		if s.newSamples >= s.fitThreshold && (best == nil || benefit(s) > benefit(best)) {
			best = s
		}
	}
	if best != nil {
		best.newSamples, best.recordsSinceFit = 0, 0
		best.fitThreshold = best.len()
		t.fitter.begin(best, t.tables.model(best.format, best.context))
	}
	return best != nil
}

// endFit adopts the fitted model if it saves more bits than it takes to send, supposing that
// as many records are to come as have passed.
func (t *Trainer) endFit() {
	f, s := &t.fitter, t.fitter.samples
	f.samples = nil
	t.scratch.Reset()
	f.write(&t.scratch)
	size := t.scratch.Len()
	saved := f.oldBits - f.newBits - size/4 // a model does better on its own samples than on records to come
	if saved*64 > f.oldBits && int64(saved)*int64(s.totalRecords) > int64(size)*int64(s.len()) {
		spec := &modelSpec{slices.Clone(f.predictors), slices.Clone(f.residuals), slices.Clone(f.masks)}
		t.tables = t.tables.withModel(s.format, s.context, spec.build())
		s.totalRecords /= 2
		s.backoff = 0
	} else if s.len() == s.capacity {
		s.backoff = min(s.backoff+1, maxBackoff)
		s.fitThreshold <<= s.backoff
	}
}
