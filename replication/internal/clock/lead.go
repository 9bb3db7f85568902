// Package clock keeps a client's two clocks: one ahead of the server, for its own
// ticks, and one behind, for what it shows. All times are in ticks; "now" is the
// client's own steady time, and each clock is an offset from it.
package clock

import (
	"math"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

const (
	stretch     = 0.04 // the most that a tick is lengthened or shortened in good times
	brake       = 0.5  // and when the client is far too early
	farSeconds  = 0.1  // an error that is not worth creeping up on
	lateShare   = 0.01 // of inputs, above which they are sent early enough for one more repeat
	maxRepeats  = 4
	firstDoubts = 2 // ticks of extra margin while there are few samples
)

// Lead runs just far enough ahead that each input reaches the server before its tick.
type Lead struct {
	// Tight leaves no margin for loss.
	Tight bool

	plan    *plan.Plan
	arrival window // negated: when the server gets what is sent at now = 0
	offset  float64
	margin  float64
	frame   float64 // the usual time between two Updates
	now     float64
	started bool
}

// NewLead returns a clock that starts with its first sample.
func NewLead(p *plan.Plan) *Lead {
	return &Lead{plan: p, arrival: newWindow(64, settleSeconds*float64(p.TickRate))}
}

// Sample notes the server's tick at the arrival of something that was sent at a given time.
func (l *Lead) Sample(sentAt, arrivedAt float64) { l.arrival.add(sentAt - arrivedAt) }

// Ready reports whether there has been a sample.
func (l *Lead) Ready() bool { return l.arrival.count > 0 }

// Window returns how many ticks of input a datagram repeats, given the ticks between two datagrams:
// those that can still arrive in time, and a few more for their presses.
func (l *Lead) Window(interval float64) int {
	if l.Tight {
		return int(math.Ceil(interval))
	}
	return int(math.Ceil(l.margin + 2*interval))
}

// Advance returns the client's tick at a time, given the share of its datagrams that are lost.
// It goes back only when the server could not keep inputs so early; the client then waits.
func (l *Lead) Advance(now, loss float64) float64 {
	elapsed, far := now-l.now, max(4, farSeconds*float64(l.plan.TickRate))
	if l.started {
		l.frame += (min(elapsed, 2*far) - l.frame) / 8
	}
	repeats := 1.0
	for repeats < maxRepeats && math.Pow(loss, repeats+1) > lateShare {
		repeats++
	}
	if l.Tight {
		repeats = 0
	}
	interval := max(math.Ceil(float64(l.plan.TickRate)/float64(l.plan.ClientSendRate)), l.frame)
	l.margin = min(interval*(1+repeats)-1+min(l.frame, interval/2)+0.1, float64(l.plan.MaxInputLead()-4))
	target := l.margin - l.arrival.low()
	if l.arrival.count < 16 {
		target += firstDoubts
	}
	switch miss := target - l.offset; {
	case !l.started || miss > far:
		l.offset = target
	case miss < -far:
		l.offset = min(l.offset+max(miss, -brake*elapsed), target+float64(l.plan.MaxInputLead()))
	default:
		l.offset += min(max(miss, -stretch*elapsed), stretch*elapsed)
	}
	l.now, l.started = now, true
	return now + l.offset
}
