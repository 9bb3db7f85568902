package plan

// MaxOwnLag is the most ticks by which a player's own entities are rewound, beyond the age of a late input.
const MaxOwnLag = 15

// Lags says what a player had on screen when it gave an input, in ticks behind that input's. All are 0 without lag compensation.
type Lags struct {
	// View is for the entities that it interpolates.
	View float64
	// Own is for those that it predicts: a frame shows them between the last two ticks, and its input goes to the next.
	// It is 0 for a client that shows them as they are at present.
	Own float64
}

// NewLags returns the lags of an input for a tick, given in a frame that showed others at renderTick and its own at predictedTick.
func NewLags(p *Plan, tick int64, renderTick, predictedTick float64) Lags {
	lags := Lags{View: float64(tick) - renderTick, Own: min(float64(tick)-predictedTick, MaxOwnLag)}
	return lags.Limited(p)
}

// Aged returns the lags at a tick that is some ticks after the input's own.
func (l Lags) Aged(ticks float64) Lags {
	if l.Own > 0 {
		l.Own += ticks
	}
	l.View += ticks
	return l
}

// Limited returns lags that reach neither into the future nor beyond MaxRewind, with Own no larger than View.
func (l Lags) Limited(p *Plan) Lags {
	l.View = min(max(l.View, 0), p.Ticks(MaxRewind))
	l.Own = min(max(l.Own, 0), l.View)
	return l
}
