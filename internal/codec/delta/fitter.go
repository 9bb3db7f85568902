package delta

import (
	"math"
	"slices"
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

	oldBits, newBits   int               // what the samples cost so far under each model
	oldMasks, newMasks [maxSamples]uint8 // each sample's mask for the current vector, so far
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
	i, n := f.lane, f.samples.len()
	if i%VectorLanes == 0 {
		clear(f.oldMasks[:n])
		clear(f.newMasks[:n])
	}
	f.predictors[i] = f.choosePredictor(i)

	var h histogram
	f.newBits += f.countClasses(&h, i, f.predictors[i], 1, f.newMasks[:n])
	f.residuals[i].fit(&h)
	f.newBits += f.residuals[i].cost(&h, classBits)
	f.oldBits += f.countClasses(&h, i, f.old.predictors[i], 1, f.oldMasks[:n])
	f.oldBits += f.old.residuals[i].cost(&h)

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
	if (f.samples.context-1)%numStates == stateMoving {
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
	bestSpread := 0.25 // of the gains, relative to their median; a candidate must do better
	for j := max(0, i-velocitySearch); j < min(len(lanes), i+velocitySearch+1); j++ {
		if j == i || lanes[j].Enum || f.predictors[j].rule == ruleVelocity {
			continue
		}
		p := predictor{rule: ruleVelocity, shift: shift, velocityLane: uint16(j)}
		var space [gainSamples]float64
		gains := space[:0]
		for k := 0; k < s.len() && len(gains) < gainSamples; k += s.len()/trialSamples + 1 {
			row, newer, _, age, _ := s.at(k)
			change := p.wrap(row[i] - newer[i])
			velocitySum := float64(int32(row[j])) + float64(int32(newer[j]))
			if change != 0 && velocitySum != 0 {
				gains = append(gains, float64(change)/(velocitySum*float64(age))*(1<<16))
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

// entropy estimates the bits that some of the samples would spend on lane i under p.
func (f *fitter) entropy(i int, p predictor) float64 {
	var h histogram
	every := f.samples.len()/trialSamples + 1
	bits := float64(f.countClasses(&h, i, p, every, nil))
	total := float64((f.samples.len() + every - 1) / every)
	zeros := total
	for _, n := range h[:numClasses] {
		if n > 0 {
			zeros -= float64(n)
			bits += float64(n)*math.Log2(total/float64(n)) + 2 // a symbol costs room in the table too
		}
	}
	if zeros > 0 {
		bits += zeros * math.Log2(total/zeros)
	}
	return bits
}

// countClasses fills h with the size classes of lane i's nonzero residuals, looking at one sample in every so many.
// It sets the lane's bit in those samples' masks, unless masks is nil, and returns the raw bits that the residuals take.
func (f *fitter) countClasses(h *histogram, i int, p predictor, every int, masks []uint8) (rawBits int) {
	*h = histogram{}
	for k, n := 0, f.samples.len(); k < n; k += every {
		row, newer, older, age, ratio := f.samples.at(k)
		residual := p.laneResidual(i, row, newer, older, age, ratio)
		if residual == 0 {
			continue
		}
		class, raw := classify(residual)
		h[class]++
		rawBits += int(raw)
		if masks != nil {
			masks[k] |= 1 << (i % VectorLanes)
		}
	}
	return rawBits
}
