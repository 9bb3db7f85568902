package link

import "time"

const (
	minRound        = 150 * time.Millisecond
	minRoundSamples = 3
	// noisePerJitter turns roundMeter.jitter into the most that jitter alone adds to a round's lowest RTT.
	// For independent delays it is about three standard deviations.
	noisePerJitter = 5
)

// round sums up some consecutive RTT samples. The congestion controller decides once for each.
type round struct {
	firstSentAt time.Duration // of the datagram that gave the first sample
	duration    time.Duration // from the arrival of the last round's last datagram to that of this one's
	minRTT      time.Duration
	samples     int
	sent, acked int64 // datagrams
	ackedBytes  int
}

// loss returns the share of the round's datagrams that were not acknowledged.
func (r *round) loss() float64 { return 1 - float64(r.acked)/float64(max(r.sent, 1)) }

// deliveryRate returns the bytes a second that arrived.
func (r *round) deliveryRate() float64 { return float64(r.ackedBytes) / r.duration.Seconds() }

// roundMeter groups RTT samples into rounds, and measures their jitter.
type roundMeter struct {
	current  round
	startAt  time.Duration // sending time plus RTT of the last round's last datagram
	startSeq int64         // and its number

	// jitter is the mean distance of a sample from the median of itself and its two neighbours. A queue that fills
	// or drains, and a change of route, move the RTT one way, and so add nothing to it.
	jitter   time.Duration
	previous [2]time.Duration // the last two samples, older first
	samples  int
	rises    int // how many of the latest samples were each longer than the one before, by more than jitter
}

// noise returns how much of a difference between two rounds' RTTs may be due to jitter.
func (m *roundMeter) noise() time.Duration { return noisePerJitter * m.jitter }

func (m *roundMeter) addAck(bytes int) {
	m.current.acked++
	m.current.ackedBytes += bytes
}

// addSample takes the RTT of a datagram, and reports whether that completes the current round. More jitter makes longer rounds.
func (m *roundMeter) addSample(seq int64, sentAt, rtt time.Duration) (complete bool) {
	m.rises++
	if rtt-m.previous[1] <= m.jitter+time.Millisecond {
		m.rises = 0
	}
	m.measureJitter(rtt)
	r := &m.current
	if r.samples == 0 {
		r.firstSentAt, r.minRTT = sentAt, rtt
	}
	r.samples++
	r.minRTT = min(r.minRTT, rtt)
	r.duration, r.sent = sentAt+rtt-m.startAt, seq-m.startSeq
	if m.samples == 1 {
		m.endRound(seq, sentAt+rtt) // the first sample only starts the first round
		return false
	}
	return r.samples >= minRoundSamples && r.duration >= max(minRound, 2*m.noise())
}

// endRound returns the current round, and starts the next after a datagram, given its sending time plus its RTT.
func (m *roundMeter) endRound(seq int64, at time.Duration) round {
	ended := m.current
	m.current, m.startAt, m.startSeq = round{}, at, seq
	return ended
}

func (m *roundMeter) measureJitter(rtt time.Duration) {
	before, middle := m.previous[0], m.previous[1]
	m.previous = [2]time.Duration{middle, rtt}
	m.samples++
	if m.samples < 3 {
		return
	}
	median := min(max(middle, min(before, rtt)), max(before, rtt))
	// The cap keeps one datagram that waited out a stall from counting as heavy jitter.
	distance := min((middle - median).Abs(), 4*m.jitter+100*time.Millisecond)
	m.jitter += (distance - m.jitter) / time.Duration(min(m.samples-2, 32))
}
