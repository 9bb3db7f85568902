package delta

// rule is a way to turn a lane into a residual, given its baseline. Its number is sent with a model.
type rule uint8

const (
	ruleConstant rule = iota // guess the newer value
	ruleLinear               // guess the newer value, plus gain eighths of its trend
	ruleVelocity             // guess the newer value, plus gain/2^16 of the sum of another lane's old and new value, per step
	ruleXor                  // send the bits that differ from the newer value
	ruleReplace              // send the value itself, or 0 if it equals the newer value
	numRules
)

// predictor is a rule as one lane uses it. All of its arithmetic is in
// integers, so that every machine predicts alike.
type predictor struct {
	rule         rule
	shift        uint8  // see wrapShift
	velocityLane uint16 // for ruleVelocity; that lane itself has another rule
	gain         int32
}

// applyGain returns v × gain / 2^16, rounded.
func applyGain(v, gain int32) uint32 { return uint32((int64(v)*int64(gain) + 1<<15) >> 16) }

// trendShift converts a gain in eighths, times an ageRatio in 256ths, to applyGain's 65,536ths.
const trendShift = 5

// trend returns the change that ruleLinear expects.
func (p predictor) trend(newer, older uint32, ratio int64) uint32 {
	return applyGain(p.wrap(newer-older), p.gain*int32(ratio)<<trendShift)
}

// displacement returns the change that ruleVelocity expects.
func (p predictor) displacement(velocity, oldVelocity uint32, age int64) uint32 {
	return applyGain(int32(velocity+oldVelocity), p.gain*int32(age))
}

// residualOf returns the residual of a guess: 0, 1, 2, 3 for an error of 0, -1, 1, -2.
func (p predictor) residualOf(value, guess uint32) uint32 {
	d := p.wrap(value - guess)
	return uint32(d<<1 ^ d>>31)
}

// valueOf undoes residualOf.
func (p predictor) valueOf(residual, guess uint32) uint32 {
	return uint32(p.wrap(guess + (residual>>1 ^ -(residual & 1))))
}

// wrap sign-extends v from the bits of a lane that wraps.
func (p predictor) wrap(v uint32) int32 { return int32(v<<(p.shift&31)) >> (p.shift & 31) }

// swapWithZero exchanges 0 and old, and so undoes itself.
func swapWithZero(v, old uint32) uint32 {
	if v == 0 || v == old {
		return v ^ old
	}
	return v
}

// laneResidual returns what has to be sent of lane i.
func (p predictor) laneResidual(i int, row, newer, older []uint32, age, ratio int64) uint32 {
	v, guess := row[i], newer[i]
	switch p.rule {
	case ruleXor:
		return v ^ guess
	case ruleReplace:
		return swapWithZero(v, guess)
	case ruleLinear:
		guess += p.trend(guess, older[i], ratio)
	case ruleVelocity:
		guess += p.displacement(row[p.velocityLane], newer[p.velocityLane], age)
	}
	return p.residualOf(v, guess)
}

// reconstruct turns a row of residuals into values.
func (m *model) reconstruct(row, newer, older []uint32, age, ratio int64) {
	ps := m.predictors
	row, newer, older = row[:len(ps)], newer[:len(ps)], older[:len(ps)]
	for i, p := range ps {
		switch guess := newer[i]; p.rule {
		case ruleConstant:
			row[i] = p.valueOf(row[i], guess)
		case ruleLinear:
			row[i] = p.valueOf(row[i], guess+p.trend(guess, older[i], ratio))
		case ruleXor:
			row[i] = uint32(p.wrap(row[i] ^ guess))
		case ruleReplace:
			row[i] = uint32(p.wrap(swapWithZero(row[i], guess)))
		}
	}
	for _, i := range m.dependentLanes {
		p := ps[i]
		row[i] = p.valueOf(row[i], newer[i]+p.displacement(row[p.velocityLane], newer[p.velocityLane], age))
	}
}
