package link

import "time"

const (
	initialTimeout = 250 * time.Millisecond // until there is an RTT sample
	// maxAckDelay caps the delays that are learnt from acks, so that an outage is not taken for a low send rate.
	maxAckDelay = 500 * time.Millisecond
)

// Path is what a link has measured of the network.
type Path struct {
	// RTT is the smoothed round trip, and Jitter its mean deviation.
	RTT, Jitter time.Duration
	// Loss is the share of recent outgoing datagrams that were not accepted.
	Loss float64
	// RTTSample is the RTT sample in the datagram being read, if it has one.
	RTTSample RTTSample

	congestion              congestionController
	rttSamples, lossSamples int
	ackDelay                time.Duration // the longest that the other side has lately delayed an ack
	ackSpread               time.Duration // the usual time between sending the first and the last datagram that one ack newly covers
}

// RTTSample is the timing of one datagram and its ack.
type RTTSample struct {
	Valid    bool
	SentAt   time.Duration // when this side sent the datagram that is acknowledged
	AckDelay time.Duration // how long the other side waited between receiving it and sending the ack
}

func (p *Path) sampleRTT(sample RTTSample, spread, now time.Duration) {
	p.RTTSample = sample
	rtt := max(now-sample.SentAt-sample.AckDelay, 0)
	p.congestion.sampleRTT(rtt)
	p.rttSamples++
	if p.rttSamples == 1 {
		p.RTT = rtt
	}
	p.Jitter += ((rtt - p.RTT).Abs() - p.Jitter) / time.Duration(min(p.rttSamples, 16))
	p.RTT += (rtt - p.RTT) / time.Duration(min(p.rttSamples, 8))
	p.ackDelay = max(min(sample.AckDelay, maxAckDelay), p.ackDelay-p.ackDelay/16)
	p.ackSpread += (min(spread, maxAckDelay) - p.ackSpread) / time.Duration(min(p.rttSamples, 8))
}

func (p *Path) sampleLoss(acked bool) {
	lost := 1.0
	if acked {
		lost = 0
	}
	p.lossSamples++
	p.Loss += (lost - p.Loss) / float64(min(p.lossSamples+16, 256))
}

// Timeout returns how long an ack may take before its datagram is presumed lost.
func (p *Path) Timeout() time.Duration {
	if p.rttSamples == 0 {
		return initialTimeout
	}
	return p.RTT + max(4*p.Jitter, 20*time.Millisecond) + p.ackDelay + p.ackSpread
}
