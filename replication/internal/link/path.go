package link

import "time"

// Path is what a link has measured of the network.
type Path struct {
	// RTT is the smoothed round trip, and Jitter its mean deviation.
	RTT, Jitter time.Duration
	// Loss is the share of recent outgoing datagrams that were not accepted.
	Loss float64
	// Echo is the measurement in the datagram being read.
	Echo Echo

	pace            pace
	samples, judged int
	hold            time.Duration // the longest that the other side has lately sat on an ack
	batch           time.Duration // the usual time from the first to the last datagram that one ack is news of
}

// Echo says when one of our datagrams was sent, and how long before answering the other side got it.
type Echo struct {
	Valid        bool
	SentAt, Hold time.Duration
}

const (
	firstTimeout = 250 * time.Millisecond
	// maxAckDelay keeps an outage from passing for the other side's pace.
	maxAckDelay = 500 * time.Millisecond
)

func (p *Path) measure(e Echo, batch, now time.Duration) {
	p.Echo = e
	sample := max(now-e.SentAt-e.Hold, 0)
	p.pace.sample(sample)
	if p.samples++; p.samples == 1 {
		p.RTT = sample
	}
	p.Jitter += ((sample - p.RTT).Abs() - p.Jitter) / time.Duration(min(p.samples, 16))
	p.RTT += (sample - p.RTT) / time.Duration(min(p.samples, 8))
	p.hold = max(min(e.Hold, maxAckDelay), p.hold-p.hold/16)
	p.batch += (min(batch, maxAckDelay) - p.batch) / time.Duration(min(p.samples, 8))
}

func (p *Path) judge(arrived bool) {
	lost := 1.0
	if arrived {
		lost = 0
	}
	p.judged++
	p.Loss += (lost - p.Loss) / float64(min(p.judged+16, 256))
}

// Timeout returns how long an ack may take before its datagram is presumed lost.
func (p *Path) Timeout() time.Duration {
	if p.samples == 0 {
		return firstTimeout
	}
	return p.RTT + max(4*p.Jitter, 20*time.Millisecond) + p.hold + p.batch
}
