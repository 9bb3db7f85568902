package delta

import (
	"math"
	"slices"
	"sync"
)

const (
	trialSamples   = 384 // about how many samples the candidate predictors are compared on
	gainSamples    = 48  // how many the gain of ruleVelocity is estimated from
	velocitySearch = 12  // how many lanes on either side are searched for a lane's velocity
)

// fitter fits a model to samples without allocating. It goes a lane at a time, so that the work can be spread over steps.
type fitter struct {
	modelSpec            // the result so far
	samples   *sampleSet // nil while no fit is under way
	old       *model     // the one in use, to compare with
	lane      int        // the next to fit

	oldBits, newBits   int                // what the samples cost so far under each model
	scratch            [maxSamples]uint32 // the last result of laneResiduals
	oldMasks, newMasks [maxSamples]uint8  // each sample's mask for the current vector, so far
}

func (f *fitter) begin(s *sampleSet, old *model) {
	n := len(s.format.Lanes())
	f.samples, f.old = s, old
	f.lane, f.oldBits, f.newBits = 0, 0, 0
	f.predictors = slices.Grow(f.predictors[:0], n)[:n]
	f.residuals = slices.Grow(f.residuals[:0], n)[:n]
	f.masks = slices.Grow(f.masks[:0], len(old.masks))[:len(old.masks)]
	clear(f.predictors)
}

// step fits the next lane and reports whether it was the last.
func (f *fitter) step() (done bool) {
	i, n := f.lane, f.samples.count
	if i%VectorLanes == 0 {
		clear(f.oldMasks[:n])
		clear(f.newMasks[:n])
	}
	f.predictors[i] = f.choosePredictor(i)

	var h histogram
	residuals := f.laneResiduals(i, f.predictors[i], 1)
	rawBits := h.tallyClasses(residuals)
	f.residuals[i].fit(&h)
	f.newBits += rawBits + f.residuals[i].cost(&h, classBits)
	markNonzero(f.newMasks[:n], i, residuals)

	if old := f.old.predictors[i]; old != f.predictors[i] {
		residuals = f.laneResiduals(i, old, 1)
		rawBits = h.tallyClasses(residuals)
	}
	f.oldBits += rawBits + f.old.residuals[i].cost(&h)
	markNonzero(f.oldMasks[:n], i, residuals)

	f.lane++
	done = f.lane == len(f.predictors)
	if v := i / VectorLanes; done || f.lane%VectorLanes == 0 {
		h.tally(f.newMasks[:n])
		f.masks[v].fit(&h)
		f.newBits += f.masks[v].cost(&h, f.maskBits(v))
		h.tally(f.oldMasks[:n])
		f.oldBits += f.old.masks[v].cost(&h)
	}
	return done
}

// choosePredictor returns the predictor under which lane i has the least entropy.
func (f *fitter) choosePredictor(i int) predictor {
	shift := wrapShift(f.samples.format.Lanes()[i])
	best := predictor{shift: shift}
	bestBits := f.entropy(i, best)
	if bestBits == 0 {
		return best // the lane has not changed
	}
	try := func(p predictor) {
		p.shift = shift
		if bits := f.entropy(i, p); bits < bestBits {
			best, bestBits = p, bits
		}
	}
	try(predictor{rule: ruleXor})
	try(predictor{rule: ruleReplace})
	if f.samples.context == noBaseline || f.samples.format.Lanes()[i].Enum {
		return best
	}
	if isMoving(f.samples.context) {
		for _, gain := range [...]int32{8, 7, 6, 4, 2} {
			try(predictor{rule: ruleLinear, gain: gain})
		}
	}
	if p, ok := f.findVelocityLane(i, shift); ok {
		try(p)
		// The median is close; a slightly better gain often lies beside it.
		for _, offset := range [...]int32{p.gain / 64, -p.gain / 64} {
			try(predictor{rule: ruleVelocity, velocityLane: p.velocityLane, gain: p.gain + offset})
		}
	}
	return best
}

// findVelocityLane looks for a lane that is proportional to lane i's change, as a
// velocity is to a position's. Medians keep teleports from spoiling the estimate.
func (f *fitter) findVelocityLane(i int, shift uint8) (best predictor, found bool) {
	if slices.ContainsFunc(f.predictors[:i], func(p predictor) bool { return p.rule == ruleVelocity && int(p.velocityLane) == i }) {
		return best, false // it is another lane's velocity
	}
	s, lanes := f.samples, f.samples.format.Lanes()
	row, newer, _ := s.offsets(i)
	stride := f.trialGap() * s.sampleSize
	bestSpread := 0.25 // of the gains, relative to their median; a candidate must do better
	for j := max(0, i-velocitySearch); j < min(len(lanes), i+velocitySearch+1); j++ {
		if j == i || lanes[j].Enum || f.predictors[j].rule == ruleVelocity {
			continue
		}
		p := predictor{rule: ruleVelocity, shift: shift, velocityLane: uint16(j)}
		var space [gainSamples]float64
		gains := space[:0]
		velocity, oldVelocity, _ := s.offsets(j)
		for at := 0; at < len(s.data) && len(gains) < gainSamples; at += stride {
			sample := s.data[at:]
			change := p.wrap(sample[row] - sample[newer])
			velocitySum := float64(int32(sample[velocity])) + float64(int32(sample[oldVelocity]))
			if change != 0 && velocitySum != 0 {
				gains = append(gains, float64(change)/(velocitySum*float64(sample[0]))*(1<<16))
			}
		}
		if n := len(gains); n >= gainSamples/4 {
			slices.Sort(gains)
			gain := gains[n/2]
			if spread := (gains[n*2/3] - gains[n/3]) / math.Abs(gain); spread < bestSpread && math.Abs(gain) < 1<<30 {
				p.gain = int32(math.Round(gain))
				best, bestSpread, found = p, spread, true
			}
		}
	}
	return best, found
}

// trialGap returns n such that predictors are compared on every nth sample.
func (f *fitter) trialGap() int { return f.samples.count/trialSamples + 1 }

// entropy estimates the bits that some of the samples would spend on lane i under p.
func (f *fitter) entropy(i int, p predictor) float64 {
	var h histogram
	residuals := f.laneResiduals(i, p, f.trialGap())
	bits := float64(h.tallyClasses(residuals))
	zeros, logs := len(residuals), logarithms()
	for _, n := range h[:numClasses] {
		if n > 0 {
			zeros -= int(n)
			bits += float64(n)*(logs[len(residuals)]-logs[n]) + 2 // a symbol costs room in the table too
		}
	}
	return bits + float64(zeros)*(logs[len(residuals)]-logs[zeros])
}

// logarithms returns the logarithm to base 2 of each count of trial samples, and 0 for 0.
var logarithms = sync.OnceValue(func() *[trialSamples + 1]float64 {
	logs := new([trialSamples + 1]float64)
	for n := 1; n < len(logs); n++ {
		logs[n] = math.Log2(float64(n))
	}
	return logs
})

// laneResiduals is predictor.laneResidual for lane i of one sample in every so many.
// It chooses the code for the rule once, not once for each sample. The result is valid until the next call.
func (f *fitter) laneResiduals(i int, p predictor, every int) []uint32 {
	s := f.samples
	data, stride, out := s.data, every*s.sampleSize, f.scratch[:(s.count+every-1)/every]
	row, newer, older := s.offsets(i)
	switch p.rule {
	case ruleXor:
		for k := range out {
			out[k] = data[k*stride+row] ^ data[k*stride+newer]
		}
	case ruleReplace:
		for k := range out {
			out[k] = swapWithZero(data[k*stride+row], data[k*stride+newer])
		}
	case ruleLinear:
		for k := range out {
			at := k * stride
			guess := data[at+newer] + p.trend(data[at+newer], data[at+older], int64(data[at+1]))
			out[k] = p.residualOf(data[at+row], guess)
		}
	case ruleVelocity:
		velocity, oldVelocity, _ := s.offsets(int(p.velocityLane))
		for k := range out {
			at := k * stride
			guess := data[at+newer] + p.displacement(data[at+velocity], data[at+oldVelocity], int64(data[at]))
			out[k] = p.residualOf(data[at+row], guess)
		}
	default:
		for k := range out {
			out[k] = p.residualOf(data[k*stride+row], data[k*stride+newer])
		}
	}
	return out
}

// markNonzero sets a lane's bit in the mask of each sample whose residual is not 0.
func markNonzero(masks []uint8, lane int, residuals []uint32) {
	bit := uint8(1) << (lane % VectorLanes)
	for k, residual := range residuals[:len(masks)] {
		masks[k] |= bit & uint8(-int64(residual)>>63)
	}
}
