package link

import (
	"math"
	"time"
)

const (
	minRate = 2 << 10 // bytes a second

	// maxQueueDelay is the queueing delay that counts as overuse, beyond jitter and the time that one flush takes to pass.
	maxQueueDelay = 30 * time.Millisecond
	// minTrend is the least change of the RTT between two rounds, beyond jitter, that counts as one.
	minTrend = 10 * time.Millisecond
	// fullQueueLossRuns is the lossRuns that, together with a longer RTT, suggests a queue that has overflowed.
	fullQueueLossRuns = 0.07
	lossRunWeight     = 1.0 / 48 // what one datagram counts for in that share
	// newRouteRounds is for how many rounds an RTT that rose suddenly must stay level to count as that of a new route.
	newRouteRounds = 7
	// queueRises is how many samples in a row must each be longer than the last to show a queue that fills fast.
	queueRises = 4

	decreaseFactor = 0.85                    // of the capacity: the highest rate while draining
	drainTime      = 1200 * time.Millisecond // a queue is drained at the rate that would empty it in this time
	resumeFactor   = 0.9                     // of the capacity: the rate after draining

	// The limit grows exponentially. These are exponents per second.
	slowGrowth   = 0.1 // up to the known capacity
	growthBeyond = 1.5 // more, for each multiple of the capacity by which the limit exceeds it
	maxGrowth    = 2.5
	minIncrease  = 600 // bytes a second, in each second: half a datagram
	// growthRTT is the longest RTT at which it grows at full pace. On a longer path the news of a queue comes later.
	growthRTT = 300 * time.Millisecond

	// A path that loses more than overrunLoss in overrunRounds rounds in a row is taken to drop what it cannot carry.
	overrunLoss   = 0.5
	overrunRounds = 4
)

// congestionController lowers the budget while datagrams queue up on the way, and raises it again after.
//
// It follows Google Congestion Control (draft-ietf-rmcat-gcc-02): a detector of growing delay, whose threshold adapts
// to jitter, switches between increase, hold and decrease, and a decrease starts from the rate that was delivered.
// It departs from that in three ways:
//   - It measures the standing delay above the path's base, as Copa does, since a full queue no longer grows.
//   - A decrease lasts until the queue has drained, and is the deeper the longer the queue is.
//   - Only heavy loss lowers the rate, since on a radio link loss says nothing of congestion.
type congestionController struct {
	roundMeter
	limit    float64       // bytes a second, or 0 while there is none
	capacity float64       // the delivery rate when the path was last congested
	interval time.Duration // the usual time between two flushes

	last          round         // the round before the one being judged
	rttBeforeLast time.Duration // the lowest in the round before that
	baseRTT       time.Duration // of the path with no queue
	// lowestRTT is baseRTT, except that it rises only once sending less has been seen to make no difference.
	lowestRTT time.Duration
	// lossRuns is the share of recent datagrams that began a run of losses. A full queue starts many runs, an outage one.
	lossRuns float64

	lossyRounds int // in a row; an outage is only one

	overuse  overuse
	draining bool
	drain    drain
}

// overuse describes the latest rounds in a row whose RTT was above the threshold.
type overuse struct {
	rounds       int
	levelRTT     time.Duration // at which it would stay on a new route
	sudden       bool          // the RTT got above the threshold within two rounds
	steppedTwice bool
}

// drain is the state of a decrease.
type drain struct {
	since       time.Duration // when the rate was last cut for a new estimate of the capacity
	limitBefore float64       // to go back to, if there turns out to be no queue
	peakRTT     time.Duration
	lowestRTT   time.Duration // since that cut
	lowestAt    time.Duration
}

// limitBudget returns how much of a budget the path can take. It never lowers one below floor.
func (c *congestionController) limitBudget(budget, floor int) int {
	if c.limit >= float64(budget) && !c.draining {
		c.limit = 0
	}
	if c.limit == 0 {
		return budget
	}
	return min(max(int(c.limit), floor), budget)
}

// sampleRTT takes the RTT of a datagram, and adjusts the limit if that ends a round.
func (c *congestionController) sampleRTT(seq int64, sentAt, rtt, now time.Duration) {
	if c.samples == 0 {
		c.baseRTT, c.lowestRTT = rtt, rtt
		c.last.minRTT, c.rttBeforeLast = rtt, rtt
	}
	if !c.addSample(seq, sentAt, rtt) {
		return
	}
	r := c.endRound(seq, sentAt+rtt)
	c.baseRTT, c.lowestRTT = min(c.baseRTT, r.minRTT), min(c.lowestRTT, r.minRTT)
	switch queue := r.minRTT - c.baseRTT; {
	case c.draining:
		c.continueDrain(&r, now)
	case c.lossRuns > fullQueueLossRuns && r.loss() > 0 && r.minRTT-c.lowestRTT > 2*c.trend()+c.interval/2:
		// A short queue overflows before it adds much delay, and may have been taken for a longer route.
		c.baseRTT = c.lowestRTT
		c.startDrain(&r, now)
	case queue > c.threshold():
		c.onOveruse(&r, now)
	case queue > c.threshold()/3 && r.minRTT > c.last.minRTT:
		c.overuse.rounds = 0 // a queue may be starting, so the limit holds
	default:
		c.overuse.rounds = 0
		c.increase(&r)
	}
	c.limitOverrun(&r)
	c.rttBeforeLast, c.last = c.last.minRTT, r
}

// sampleLoss takes the fate of each datagram, in order.
func (c *congestionController) sampleLoss(beginsRun bool) {
	c.lossRuns -= c.lossRuns * lossRunWeight
	if beginsRun {
		c.lossRuns += lossRunWeight
	}
}

// retractLoss takes back a loss, for a datagram that was only slow to be acknowledged.
func (c *congestionController) retractLoss() { c.lossRuns = max(c.lossRuns-lossRunWeight, 0) }

// threshold returns the queueing delay that counts as overuse.
func (c *congestionController) threshold() time.Duration {
	return maxQueueDelay + c.interval + c.noise()
}

// trend returns the least change of the RTT between two rounds that counts as one.
func (c *congestionController) trend() time.Duration { return minTrend + c.noise()/2 }

// increase raises the limit: slowly near the known capacity, and ever faster once that proves too low.
func (c *congestionController) increase(r *round) {
	if c.limit == 0 {
		return
	}
	growth := min(slowGrowth+growthBeyond*max(c.limit/c.capacity-1, 0), maxGrowth)
	growth *= min(float64(growthRTT)/float64(c.baseRTT+1), 1)
	seconds := min(r.duration, 4*minRound).Seconds()
	c.limit = max(c.limit*math.Exp(growth*seconds), c.limit+minIncrease*seconds)
}

// onOveruse responds to a round whose RTT is above the threshold. On a path that has no limit, that may
// be a passing spike or a longer route. A queue differs from those in that it goes on growing, or overflows.
func (c *congestionController) onOveruse(r *round, now time.Duration) {
	o := &c.overuse
	o.rounds++
	stepped := r.minRTT-c.last.minRTT > c.threshold()/2
	switch {
	case o.rounds == 1, stepped && o.rounds > newRouteRounds/2:
		*o = overuse{rounds: 1, levelRTT: r.minRTT, sudden: r.minRTT-c.rttBeforeLast > c.threshold()/2}
	case stepped && !o.steppedTwice:
		o.levelRTT, o.steppedTwice = r.minRTT, true // a route changes in each direction, and those may show apart
	}
	switch {
	case c.limit != 0, o.rounds > 1 && c.rises >= queueRises, r.minRTT-o.levelRTT > c.threshold():
		c.startDrain(r, now)
	case o.sudden && o.rounds == newRouteRounds:
		c.baseRTT, o.rounds = r.minRTT, 0
	}
}

func (c *congestionController) startDrain(r *round, now time.Duration) {
	c.draining, c.overuse.rounds = true, 0
	c.drain = drain{since: now, limitBefore: c.limit, peakRTT: r.minRTT}
	c.capacity = max(r.deliveryRate(), minRate)
	c.setDrainRate(r, now)
}

// continueDrain ends a decrease once the RTT is back near the base, or has stopped falling.
func (c *congestionController) continueDrain(r *round, now time.Duration) {
	d := &c.drain
	d.peakRTT = max(d.peakRTT, r.minRTT)
	switch {
	case r.minRTT-c.baseRTT < c.threshold()/3:
		c.endDrain(resumeFactor * c.capacity)
	case r.firstSentAt < d.since:
		// These datagrams were sent before the cut, and left the queue as fast as the path allows.
		c.capacity = max((c.capacity+r.deliveryRate())/2, minRate)
		c.setDrainRate(r, now)
	case c.last.firstSentAt < d.since || r.minRTT < d.lowestRTT-minTrend:
		c.setDrainRate(r, now)
	case r.minRTT > d.lowestRTT+2*c.trend() && c.limit > minRate:
		// The queue still grows, so the capacity has fallen further.
		c.capacity, d.since = max(r.deliveryRate(), minRate), now
		c.setDrainRate(r, now)
	case float64(now-d.lowestAt)*(1-c.limit/c.capacity) < float64(c.trend()) && c.limit > minRate:
		// It is too early to tell a slow fall from jitter.
	case d.peakRTT-r.minRTT > c.threshold()/2:
		c.baseRTT = r.minRTT // the queue has gone, and the route has grown longer too
		c.endDrain(resumeFactor * c.capacity)
	default:
		c.baseRTT = r.minRTT // sending less made no difference, so the delay was no queue of this link's
		c.lowestRTT = r.minRTT
		c.endDrain(d.limitBefore)
	}
}

func (c *congestionController) setDrainRate(r *round, now time.Duration) {
	c.drain.lowestRTT, c.drain.lowestAt = r.minRTT, now
	factor := min(1-float64(r.minRTT-c.baseRTT)/float64(drainTime), decreaseFactor)
	c.limit = max(factor*c.capacity, minRate)
}

func (c *congestionController) endDrain(limit float64) { c.draining, c.limit = false, limit }

// limitOverrun caps the rate on a path that drops what it cannot carry, without queueing it.
func (c *congestionController) limitOverrun(r *round) {
	c.lossyRounds++
	if r.loss() <= overrunLoss {
		c.lossyRounds = 0
	}
	delivered := max(r.deliveryRate(), minRate)
	if c.lossyRounds >= overrunRounds && !c.draining && (c.limit == 0 || c.limit > 1.5*delivered) {
		c.limit, c.capacity = 1.5*delivered, delivered
	}
}
