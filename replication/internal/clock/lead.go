package clock

import (
	"math"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

const (
	maxStretch    = 0.04 // the share by which a tick may be lengthened or shortened to close a small gap
	maxBrake      = 0.5  // the share by which the clock may slow down when it is far too early
	farSeconds    = 0.1  // a gap beyond this is closed by jumping forward or braking
	maxLateShare  = 0.01 // if loss would make more of the inputs late, they are sent early enough for one more repeat
	maxRepeats    = 4
	startupMargin = 2 // ticks of extra margin while there are few samples
)

// Lead is a clock that runs just far enough ahead that each input reaches the server before its tick.
type Lead struct {
	// NoLossMargin leaves no margin for repeating lost inputs.
	NoLossMargin bool

	plan       *plan.Plan
	arrival    sampleWindow // of the time of sending minus the server's tick on arrival; lower is slower
	offset     float64      // the clock's tick minus now
	margin     float64      // how many ticks early an input is meant to arrive
	frameTicks float64      // the smoothed time between two Updates
	now        float64      // at the last Advance
	started    bool
}

// NewLead returns a clock that starts with its first sample.
func NewLead(p *plan.Plan) *Lead {
	return &Lead{plan: p, arrival: newSampleWindow(64, settleSeconds*float64(p.TickRate))}
}

// Sample notes that a datagram sent at the client's time sentAt reached the server at its tick arrivedAt.
func (l *Lead) Sample(sentAt, arrivedAt float64) { l.arrival.add(sentAt - arrivedAt) }

// Ready reports whether there has been a sample.
func (l *Lead) Ready() bool { return l.arrival.count > 0 }

// TicksPerDatagram returns how many ticks of input a datagram repeats, given the ticks between two datagrams:
// those that can still arrive in time, and a few more for their presses.
func (l *Lead) TicksPerDatagram(interval float64) int {
	if l.NoLossMargin {
		return int(math.Ceil(interval))
	}
	return int(math.Ceil(l.margin + 2*interval))
}

// Advance returns the client's tick at a time, given the share of its datagrams that are lost.
// It goes back only when it is further ahead than the server can buffer inputs; the client then waits.
func (l *Lead) Advance(now, loss float64) float64 {
	elapsed := now - l.now
	far := max(4, farSeconds*float64(l.plan.TickRate))
	if l.started {
		l.frameTicks += (min(elapsed, 2*far) - l.frameTicks) / 8
	}
	repeats := 1.0
	for repeats < maxRepeats && math.Pow(loss, repeats+1) > maxLateShare {
		repeats++
	}
	if l.NoLossMargin {
		repeats = 0
	}
	// An input waits for its datagram, then for each repeat, and then for a frame.
	interval := max(math.Ceil(float64(l.plan.TickRate)/float64(l.plan.ClientSendRate)), l.frameTicks)
	l.margin = min(interval*(1+repeats)-1+min(l.frameTicks, interval/2)+0.1, float64(l.plan.MaxInputLead()-4))
	target := l.margin - l.arrival.low
	if l.arrival.count < enoughSamples {
		target += startupMargin
	}
	switch gap := target - l.offset; {
	case !l.started || gap > far:
		l.offset = target
	case gap < -far:
		l.offset = min(l.offset+max(gap, -maxBrake*elapsed), target+float64(l.plan.MaxInputLead()))
	default:
		l.offset += min(max(gap, -maxStretch*elapsed), maxStretch*elapsed)
	}
	l.now, l.started = now, true
	return now + l.offset
}
