package link

import "time"

// maxUnacked is how far sequence numbers may run past the newest acknowledged one before either side could
// unwrap them wrongly. The datagram at that distance is an empty probe, which is repeated until an ack comes.
const maxUnacked = 1 << (seqBits - 2)

const (
	// minSilence is the shortest time without an ack after which nobody seems to listen.
	minSilence = time.Second
	// maxUnanswered is how many datagrams after the newest acknowledged one are remembered at any age,
	// so that the first acks over a very long path are still of use.
	maxUnanswered = 960
)

// sentDatagrams tracks the datagrams that may still be acknowledged. It takes RTT samples and detects losses.
type sentDatagrams struct {
	log           queue[sentDatagram] // by sequence number
	oldestAwaited int64               // those before it have been counted as delivered or lost
	newestAcked   int64
	// Datagrams before sampleFrom were in flight while this side stalled, so their acks are no RTT samples.
	sampleFrom      int64
	unanswered      bool          // something has been sent since the last new ack
	unansweredSince time.Duration // when the first of that was
}

// sentDatagram is what is remembered of a datagram until it is acknowledged or forgotten.
type sentDatagram struct {
	sentAt time.Duration
	bytes  int32 // 0 for a probe
	acked  bool
}

func (s *sentDatagrams) add(now time.Duration, bytes int) {
	s.log.push(sentDatagram{sentAt: now, bytes: int32(bytes)})
	if !s.unanswered {
		s.unanswered, s.unansweredSince = true, now
	}
}

// peerSilent reports whether datagrams have gone unanswered for so long that nobody seems to listen.
func (s *sentDatagrams) peerSilent(now, timeout time.Duration) bool {
	return s.unanswered && now-s.unansweredSince > max(minSilence, 2*timeout)
}

// unacked returns how far the next sequence number is past the newest acknowledged one.
func (s *sentDatagrams) unacked() int64 { return s.log.end() - s.newestAcked }

// applyAcks calls onAck for each datagram that is acknowledged for the first time, and updates the path's estimates.
func (s *sentDatagrams) applyAcks(a *ackRanges, now time.Duration, path *Path, onAck func(seq int64)) {
	if a.count == 0 {
		return
	}
	isNew := s.log.has(a.newest) && !s.log.at(a.newest).acked
	isProbe := isNew && s.log.at(a.newest).bytes == 0 // sent many times, so its time of sending is unknown
	isSample := isNew && !isProbe && a.delay < maxDelayMillis*time.Millisecond
	if a.newest > s.newestAcked {
		s.newestAcked, s.unanswered = a.newest, false
	}
	top, earliest := a.newest, now
	for i, length := range a.lengths[:a.count] {
		bottom, received := top-int64(length), i%2 == 0
		for seq := max(bottom+1, s.log.start); received && seq <= top; seq++ {
			if d := s.log.at(seq); !d.acked {
				d.acked, s.unanswered = true, false
				earliest = min(earliest, d.sentAt)
				path.congestion.addAck(int(d.bytes))
				if seq < s.oldestAwaited {
					path.retractLoss()
				}
				onAck(seq)
			}
		}
		top = bottom
	}
	if !isSample {
		return
	}
	sentAt := s.log.at(a.newest).sentAt
	path.RTTSample = RTTSample{Valid: true, SentAt: sentAt, AckDelay: a.delay}
	if a.newest >= s.sampleFrom {
		path.sampleRTT(a.newest, sentAt-earliest, now)
	}
}

// detectLosses counts overdue datagrams as lost. It forgets them only much later, since a late ack is still of use.
func (s *sentDatagrams) detectLosses(now time.Duration, path *Path) {
	timeout := path.Timeout()
	for ; s.oldestAwaited < s.log.end(); s.oldestAwaited++ {
		d := s.log.at(s.oldestAwaited)
		if !d.acked && now-d.sentAt < 2*timeout {
			break
		}
		path.sampleLoss(d.acked)
	}
	for s.log.start < s.oldestAwaited {
		d := s.log.front()
		mayBeFirstAck := s.log.start > s.newestAcked && s.log.count <= maxUnanswered
		if !d.acked && (mayBeFirstAck || now-d.sentAt <= max(4*time.Second, 4*timeout)) {
			break
		}
		s.log.pop()
	}
}
