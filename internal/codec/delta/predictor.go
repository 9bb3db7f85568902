package delta

// rule is a way to guess a lane from its past.
type rule uint8

const (
	constant rule = iota // the newer value
	linear               // the newer value, and gain eighths of its recent trend
	driven               // the newer value, and gain/2^16 of another lane's old and new value per step
	toggled              // the bits that differ from the newer value
	replaced             // the value itself, unless it equals the newer value
	rules
)

// predictor is a rule as one lane uses it. All of its arithmetic is in
// integers, so that every machine predicts alike.
type predictor struct {
	rule   rule
	shift  uint8  // 32 minus the bits of a wrapping lane, else 0
	driver uint16 // the lane that holds this one's velocity; never driven itself
	gain   int32
}

// scale returns v × gain / 2^16, rounded.
func scale(v, gain int32) uint32 { return uint32((int64(v)*int64(gain) + 1<<15) >> 16) }

// trendShift brings eighths of a gain, times 256ths of a span, to the unit of scale.
const trendShift = 5

// trend returns the distance that the linear rule expects.
func (p predictor) trend(newer, older uint32, reach int64) uint32 {
	return scale(p.wrap(newer-older), p.gain*int32(reach)<<trendShift)
}

// travel returns the distance that the driven rule expects.
func (p predictor) travel(velocity, oldVelocity uint32, age int64) uint32 {
	return scale(int32(velocity+oldVelocity), p.gain*int32(age))
}

// miss returns the residual of a guess: 0, 1, 2, 3 for an error of 0, -1, 1, -2.
func (p predictor) miss(value, guess uint32) uint32 {
	d := p.wrap(value - guess)
	return uint32(d<<1 ^ d>>31)
}

// mend undoes miss.
func (p predictor) mend(residual, guess uint32) uint32 {
	return uint32(p.wrap(guess + (residual>>1 ^ -(residual & 1))))
}

func (p predictor) wrap(v uint32) int32 { return int32(v<<(p.shift&31)) >> (p.shift & 31) }

// swap exchanges 0 and old, and so undoes itself.
func swap(v, old uint32) uint32 {
	if v == 0 || v == old {
		return v ^ old
	}
	return v
}

// residual returns what has to be sent of lane i.
func (p predictor) residual(i int, row, newer, older []uint32, age, reach int64) uint32 {
	v, guess := row[i], newer[i]
	switch p.rule {
	case toggled:
		return v ^ guess
	case replaced:
		return swap(v, guess)
	case linear:
		guess += p.trend(guess, older[i], reach)
	case driven:
		guess += p.travel(row[p.driver], newer[p.driver], age)
	}
	return p.miss(v, guess)
}

// reconstruct turns a row of residuals into values.
func (m *model) reconstruct(row, newer, older []uint32, age, reach int64) {
	ps := m.predictors
	row, newer, older = row[:len(ps)], newer[:len(ps)], older[:len(ps)]
	for i, p := range ps {
		switch guess := newer[i]; p.rule {
		case constant:
			row[i] = p.mend(row[i], guess)
		case linear:
			row[i] = p.mend(row[i], guess+p.trend(guess, older[i], reach))
		case toggled:
			row[i] = uint32(p.wrap(row[i] ^ guess))
		case replaced:
			row[i] = uint32(p.wrap(swap(row[i], guess)))
		}
	}
	for _, i := range m.driven {
		p := ps[i]
		row[i] = p.mend(row[i], newer[i]+p.travel(row[p.driver], newer[p.driver], age))
	}
}
