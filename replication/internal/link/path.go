package link

import "time"

const (
	initialTimeout = 250 * time.Millisecond // until there is an RTT sample
	// maxAckDelay caps the delays that are learnt from acks, so that an outage is not taken for a low send rate.
	maxAckDelay = 500 * time.Millisecond
	// lossWindow is about how many datagrams a share of losses is taken over.
	lossWindow = 256
	// maxScatteredRun is the longest run of lost datagrams that is not taken for an outage.
	maxScatteredRun = 8
)

// Path is what a link has measured of the network.
type Path struct {
	// RTT is the smoothed round trip, and Jitter its mean deviation.
	RTT, Jitter time.Duration
	// Loss is the share of recent outgoing datagrams that were not accepted.
	Loss float64
	// ScatteredLoss is Loss without outages, against which repeating a datagram a few times is no help.
	ScatteredLoss float64
	// RTTSample is the RTT sample in the datagram being read, if it has one.
	RTTSample RTTSample

	congestion              congestionController
	rttSamples, lossSamples int
	lostInARow              int           // the latest datagrams, which ScatteredLoss does not count yet
	ackDelay                time.Duration // the longest that the other side has lately delayed an ack
	ackSpread               time.Duration // the usual time between sending the first and the last datagram that one ack newly covers
}

// RTTSample is the timing of one datagram and its ack.
type RTTSample struct {
	Valid    bool
	SentAt   time.Duration // when this side sent the datagram that is acknowledged
	AckDelay time.Duration // how long the other side waited between receiving it and sending the ack
}

// sampleRTT updates the estimates from RTTSample, which is of the datagram numbered seq.
func (p *Path) sampleRTT(seq int64, spread, now time.Duration) {
	sample := p.RTTSample
	rtt := max(now-sample.SentAt-sample.AckDelay, 0)
	p.congestion.sampleRTT(seq, sample.SentAt, rtt, now)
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
	p.lossSamples++
	p.congestion.sampleLoss(!acked && p.lostInARow == 0)
	weight := p.lossWeight()
	if !acked {
		p.Loss += (1 - p.Loss) * weight
		p.lostInARow++
		return
	}
	for i := 0; i < p.lostInARow && p.lostInARow <= maxScatteredRun; i++ {
		p.ScatteredLoss += (1 - p.ScatteredLoss) * weight
	}
	p.lostInARow = 0
	p.Loss -= p.Loss * weight
	p.ScatteredLoss -= p.ScatteredLoss * weight
}

// retractLoss takes back a loss, for a datagram that was only slow to be acknowledged.
func (p *Path) retractLoss() {
	p.Loss = max(p.Loss-p.lossWeight(), 0)
	p.congestion.retractLoss()
}

// lossWeight returns what one datagram counts for in a share of losses.
func (p *Path) lossWeight() float64 { return 1 / float64(min(p.lossSamples+16, lossWindow)) }

// Timeout returns how long an ack may take before its datagram is presumed lost.
func (p *Path) Timeout() time.Duration {
	if p.rttSamples == 0 {
		return initialTimeout
	}
	return p.RTT + max(4*p.Jitter, 20*time.Millisecond) + p.ackDelay + p.ackSpread
}
