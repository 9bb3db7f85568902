package link

import "time"

const (
	minRound       = 200 * time.Millisecond
	maxQueueDelay  = 40 * time.Millisecond // more delay than this, beyond jitter, is congestion
	minRate        = 2 << 10               // bytes a second
	backoffFactor  = 0.8                   // of the delivery rate, which lets the queue drain
	slowGrowth     = 1.03                  // of the limit in each round
	fastGrowth     = 1.3                   // on top of that, once the limit is fastGrowthFrom times the capacity
	fastGrowthFrom = 1.4
	overrunLoss    = 0.5 // the loss at which a path that drops rather than queues is taken to be overrun
	// persistentRounds is how many rounds it takes to believe heavy loss, or that backing
	// off has no effect because the path has simply grown longer.
	persistentRounds = 3
)

// congestionController lowers the budget while datagrams queue up on the way, and raises it again after. It goes
// by delay, since on a radio link loss says nothing of congestion. It decides once a round, which is about an RTT.
type congestionController struct {
	limit    float64 // bytes a second, or 0 while there is none
	capacity float64 // the delivery rate when the path was last congested

	// The current round.
	roundStart            time.Duration
	sentBytes, ackedBytes int
	samples               int
	minRTT                time.Duration
	// flushDelay is how late this side's flushes have lately been. That much of an RTT, each way, is not the path's doing.
	flushDelay time.Duration

	lastMinRTT time.Duration // of the round before
	baseRTT    time.Duration // of the path with no queue
	hasBaseRTT bool

	congestedRounds int // in a row
	backoffRounds   int // those of them in which it has backed off
	lossyRounds     int // in a row in which most was lost; an outage is only one
}

func (c *congestionController) sampleRTT(rtt time.Duration) {
	c.samples++
	if c.samples == 1 || rtt < c.minRTT {
		c.minRTT = rtt
	}
}

// limitBudget ends the round if that is due, and returns how much of a budget the path can take.
func (c *congestionController) limitBudget(budget int, now time.Duration, path *Path) int {
	if elapsed := now - c.roundStart; elapsed >= max(minRound, c.lastMinRTT) && c.samples >= 2 {
		c.endRound(float64(c.ackedBytes)/elapsed.Seconds(), path)
		c.roundStart, c.lastMinRTT = now, c.minRTT
		c.sentBytes, c.ackedBytes, c.samples = 0, 0, 0
		c.flushDelay /= 2
	}
	if c.limit == 0 || c.limit >= float64(budget) {
		c.limit = 0
		return budget
	}
	return int(c.limit)
}

// endRound adjusts the limit. Rate is the round's delivery rate, in bytes a second.
func (c *congestionController) endRound(rate float64, path *Path) {
	c.lossyRounds++
	if float64(c.ackedBytes) > (1-overrunLoss)*float64(c.sentBytes) {
		c.lossyRounds = 0
	}
	if !c.hasBaseRTT || c.minRTT < c.baseRTT {
		c.baseRTT, c.hasBaseRTT = c.minRTT, true
	}
	if c.minRTT-c.baseRTT > maxQueueDelay+min(2*path.Jitter, 2*maxQueueDelay)+2*c.flushDelay {
		c.backOff(rate)
		return
	}
	// Probe slowly near the last known capacity, and fast once well past it.
	c.congestedRounds, c.backoffRounds = 0, 0
	c.limit *= slowGrowth
	if c.limit > fastGrowthFrom*c.capacity {
		c.limit *= fastGrowth
	}
	if c.lossyRounds >= persistentRounds && path.Loss > overrunLoss && (c.limit == 0 || c.limit > 1.5*rate) {
		c.limit, c.capacity = max(1.5*rate, minRate), max(rate, minRate)
	}
}

// backOff responds to a round in which datagrams were queued.
func (c *congestionController) backOff(rate float64) {
	c.congestedRounds++
	if c.congestedRounds == 1 && c.limit == 0 || c.minRTT < c.lastMinRTT-maxQueueDelay/4 {
		return // one round may be a passing spike, and a queue that is draining needs no more help
	}
	c.backoffRounds++
	if c.backoffRounds == 1 || rate > c.capacity {
		c.capacity = max(rate, minRate)
	}
	if c.backoffRounds == 2 {
		return // this round's samples were sent before the first backoff
	}
	c.limit = max(backoffFactor*rate, minRate)
	if c.backoffRounds > persistentRounds+1 {
		c.baseRTT, c.limit = c.minRTT, c.capacity
	}
}
