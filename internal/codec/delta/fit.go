package delta

import (
	"math"
	"slices"

	"github.com/oyako-net/oyako/internal/codec/bitio"
)

const (
	trialSamples = 384 // on which predictors compete
	gainSamples  = 48  // from which a driver's gain is estimated
	driverReach  = 12  // lanes on either side that may hold a lane's velocity
)

// fitter fits a model to samples, a lane at a time, without allocating.
type fitter struct {
	draft
	samples *samples // nil when idle
	old     *model
	lane    int

	oldBits, newBits   int // what the samples cost so far under each model
	oldMasks, newMasks [maxSamples]uint8
	scratch            bitio.Writer
}

func (f *fitter) begin(s *samples, old *model) {
	n := len(s.format.Lanes())
	f.samples, f.old, f.lane, f.oldBits, f.newBits = s, old, 0, 0, 0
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
	f.predictors[i] = f.choose(i)

	var h histogram
	f.newBits += f.count(&h, i, f.predictors[i], 1, f.newMasks[:n])
	f.residuals[i].fit(&h)
	f.newBits += f.residuals[i].cost(&h, classBits)
	f.oldBits += f.count(&h, i, f.old.predictors[i], 1, f.oldMasks[:n])
	f.oldBits += f.old.residuals[i].cost(&h)

	f.lane++
	done = f.lane == len(f.predictors)
	if g := i / VectorLanes; done || f.lane%VectorLanes == 0 {
		h.tally(f.newMasks[:n])
		f.masks[g].fit(&h)
		f.newBits += f.masks[g].cost(&h, f.groupSize(g))
		h.tally(f.oldMasks[:n])
		f.oldBits += f.old.masks[g].cost(&h)
	}
	return done
}

// size returns the bits that it takes to send the fitted model.
func (f *fitter) size() int {
	f.scratch.Reset()
	f.write(&f.scratch)
	return f.scratch.Len()
}

// choose returns the predictor under which lane i has the least entropy.
func (f *fitter) choose(i int) predictor {
	shift := shiftOf(f.samples.format.Lanes()[i])
	best := predictor{shift: shift}
	least := f.entropy(i, best)
	try := func(p predictor) {
		p.shift = shift
		if bits := f.entropy(i, p); bits < least {
			best, least = p, bits
		}
	}
	try(predictor{rule: toggled})
	try(predictor{rule: replaced})
	if f.samples.context == 0 || f.samples.format.Lanes()[i].Enum {
		return best
	}
	if (f.samples.context-1)%states == moving {
		for _, gain := range [...]int32{8, 7, 6, 4, 2} {
			try(predictor{rule: linear, gain: gain})
		}
	}
	if p, ok := f.findDriver(i, shift); ok {
		try(p)
		// The median is close; a slightly better gain often lies beside it.
		for _, nudge := range [...]int32{p.gain / 64, -p.gain / 64} {
			try(predictor{rule: driven, driver: p.driver, gain: p.gain + nudge})
		}
	}
	return best
}

// findDriver looks for a lane that is proportional to lane i's change, as a
// velocity is to a position's. Medians keep teleports from spoiling the estimate.
func (f *fitter) findDriver(i int, shift uint8) (best predictor, found bool) {
	if slices.ContainsFunc(f.predictors[:i], func(p predictor) bool { return p.rule == driven && int(p.driver) == i }) {
		return best, false
	}
	s, lanes := f.samples, f.samples.format.Lanes()
	least := 0.25 // the spread of the ratios, relative to their median
	for j := max(0, i-driverReach); j < min(len(lanes), i+driverReach+1); j++ {
		if j == i || lanes[j].Enum || f.predictors[j].rule == driven {
			continue
		}
		p := predictor{rule: driven, shift: shift, driver: uint16(j)}
		var space [gainSamples]float64
		ratios := space[:0]
		for k := 0; k < s.len() && len(ratios) < gainSamples; k += s.len()/trialSamples + 1 {
			row, newer, _, age, _ := s.at(k)
			moved, push := p.wrap(row[i]-newer[i]), float64(int32(row[j]))+float64(int32(newer[j]))
			if moved != 0 && push != 0 {
				ratios = append(ratios, float64(moved)/(push*float64(age))*(1<<16))
			}
		}
		if n := len(ratios); n >= gainSamples/4 {
			slices.Sort(ratios)
			gain := ratios[n/2]
			if spread := (ratios[n*2/3] - ratios[n/3]) / math.Abs(gain); spread < least && math.Abs(gain) < 1<<30 {
				p.gain = int32(math.Round(gain))
				best, least, found = p, spread, true
			}
		}
	}
	return best, found
}

// entropy estimates the bits that some of the samples would spend on lane i under p.
func (f *fitter) entropy(i int, p predictor) float64 {
	var h histogram
	every := f.samples.len()/trialSamples + 1
	bits := float64(f.count(&h, i, p, every, nil))
	total := float64((f.samples.len() + every - 1) / every)
	zeros := total
	for _, n := range h[:classes] {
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

// count fills h with the classes of lane i's nonzero residuals in every so many
// samples, marks those in masks if given, and returns the raw bits that they take.
func (f *fitter) count(h *histogram, i int, p predictor, every int, masks []uint8) (rawBits int) {
	*h = histogram{}
	for k, n := 0, f.samples.len(); k < n; k += every {
		row, newer, older, age, reach := f.samples.at(k)
		residual := p.residual(i, row, newer, older, age, reach)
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

func (h *histogram) tally(symbols []uint8) {
	*h = histogram{}
	for _, symbol := range symbols {
		h[symbol]++
	}
}

// cost returns the bits that the symbols in h take under c.
func (c *code) cost(h *histogram) (total int) {
	for symbol, entry := range c.encode {
		total += int(h[symbol]) * int(uint8(entry))
	}
	return total
}
