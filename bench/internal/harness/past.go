package harness

import (
	"fmt"
	"math"
)

const (
	// LosslessDelayTicks is how far behind the server a client may show the world, if it loses no datagrams.
	LosslessDelayTicks = 4
	// pastTicks is how many ticks a [Past] holds, which bounds the delay of any client.
	pastTicks = 32
)

// Past is the server's own values at its recent ticks, against which a client that interpolates is checked.
type Past[T any] struct {
	harness *Harness
	capture func(dst []T) []T
	values  [pastTicks][]T // by tick, modulo pastTicks
	newest  int64          // the last tick recorded
}

// NewPast starts a record of what capture appends to dst. It is called after [Harness.Join], through which the world must
// have stood still.
func NewPast[T any](h *Harness, capture func(dst []T) []T) *Past[T] {
	p := &Past[T]{harness: h, capture: capture, newest: h.Server.Tick()}
	for i := range p.values {
		p.values[i] = capture(nil)
	}
	return p
}

// Record notes the server's world, unless it has already done so in this tick. It must be called in every tick.
func (p *Past[T]) Record() {
	if tick := p.harness.Server.Tick(); tick > p.newest {
		p.newest = tick
		p.values[tick%pastTicks] = p.capture(p.values[tick%pastTicks][:0])
	}
}

// Interval is the server's values at two consecutive ticks, and a moment between them.
type Interval[T any] struct {
	// Tick is the earlier of the two.
	Tick          int64
	Before, After []T
	// Fraction runs from 0, at Before, up to 1.
	Fraction float64
}

// Shown returns the interval that a client is showing. It fails if the client's display has not kept up with the server.
func (p *Past[T]) Shown(c *Client) (Interval[T], error) {
	shown := c.ShownTick()
	tick := int64(math.Floor(shown))
	lossless := c.down.loss == 0
	delay := float64(p.newest) - shown
	if delay < 0 || delay > pastTicks-1 || lossless && delay > LosslessDelayTicks {
		return Interval[T]{}, fmt.Errorf("at tick %d, client %d shows tick %.2f", p.newest, c.ID(), shown)
	}
	if lossless && shown <= c.shownBefore {
		return Interval[T]{}, fmt.Errorf("at tick %d, client %d has stopped at tick %.2f", p.newest, c.ID(), shown)
	}
	next := min(tick+1, p.newest)
	return Interval[T]{tick, p.values[tick%pastTicks], p.values[next%pastTicks], shown - float64(tick)}, nil
}
