package link

import (
	"time"

	"github.com/oyako-net/oyako/internal/codec/bitio"
)

const (
	window     = 1024 // datagrams that are told from their duplicates
	ackRepeats = 8    // flushes that repeat an ack
	maxAckBits = 384
	maxRuns    = maxAckBits * 2 / 3 // two runs take at least three bits
	maxHold    = 1<<12 - 1          // ms; a longer wait says nothing of the round trip
)

// arrivals is which datagrams have been accepted.
type arrivals struct {
	any, owed bool
	awaited   bool // what is owed includes the ack of a message
	newest    int64
	newestAt  time.Duration
	seen      [window / 64]uint64
	// oldest is, for each recent flush, the oldest datagram accepted since the flush before.
	oldest  [ackRepeats]int64
	flushes int
}

// init makes the numbers before first stale, so that newest is always one that has come.
func (a *arrivals) init(first int64) {
	a.newest = first - 1
	for i := range a.seen {
		a.seen[i] = ^uint64(0)
	}
}

func (a *arrivals) bit(seq int64) (*uint64, uint64) {
	return &a.seen[seq&(window-1)>>6], 1 << (seq & 63)
}

// has reports whether a datagram was accepted, or is too old to tell.
func (a *arrivals) has(seq int64) bool {
	word, bit := a.bit(seq)
	return seq <= a.newest && (seq <= a.newest-window || *word&bit != 0)
}

func (a *arrivals) add(seq int64, now time.Duration) {
	if !a.any {
		for i := range a.oldest {
			a.oldest[i] = seq
		}
	}
	for n := max(a.newest+1, seq-window); n < seq; n++ {
		word, bit := a.bit(n)
		*word &^= bit
	}
	if seq > a.newest {
		a.newest, a.newestAt = seq, now
	}
	word, bit := a.bit(seq)
	*word |= bit
	a.any, a.owed = true, true
	a.oldest[a.flushes%ackRepeats] = min(a.oldest[a.flushes%ackRepeats], seq)
}

func (a *arrivals) write(w *bitio.Writer, now time.Duration) {
	floor := a.newest
	for _, seq := range a.oldest {
		floor = max(min(floor, seq), a.newest-window+1)
	}
	a.flushes++
	a.oldest[a.flushes%ackRepeats], a.owed, a.awaited = a.newest+1, false, false

	w.Write(uint64(a.newest), seqBits)
	w.Uint(uint64(min(max((now-a.newestAt).Milliseconds(), 0), maxHold)))
	limit, seq := w.Len()+maxAckBits-48, a.newest
	run := func(received bool) uint64 {
		from := seq
		for seq >= floor && a.has(seq) == received {
			seq--
		}
		return uint64(from - seq - 1)
	}
	for {
		w.Uint(run(true))
		if seq < floor || w.Len() > limit {
			break
		}
		missing := run(false)
		if seq < floor {
			break
		}
		w.Bool(true)
		w.Uint(missing)
	}
	w.Bool(false)
}

// acks is what one datagram acknowledges.
type acks struct {
	newest int64
	hold   time.Duration
	runs   [maxRuns]uint16 // received, missing, received, ...
	count  int
}

// read undoes arrivals.write. It takes the newest to be the datagram nearest to near.
func (a *acks) read(r *bitio.Reader, near int64) {
	a.newest = bitio.Unwrap(r.Read(seqBits), seqBits, near)
	a.hold = time.Duration(r.Below(maxHold+1)) * time.Millisecond
	for left := window; a.count < maxRuns; {
		run := r.Below(left) + 1
		a.runs[a.count], left = uint16(run), left-run
		if a.count++; a.count%2 == 1 && !r.Bool() {
			return
		}
	}
	r.Fail()
}

// flights is the datagrams that may still be acknowledged.
type flights struct {
	log     queue[flight]
	judged  int64         // those before have been counted as arrived or lost
	heard   int64         // the newest that has been acknowledged
	timely  int64         // those before were under way while this side stood still, so their acks time nothing
	waiting time.Duration // since when datagrams have gone unanswered
	silent  bool          // whether any have
}

type flight struct {
	sentAt time.Duration
	bytes  int32
	acked  bool
}

func (f *flights) add(now time.Duration, bytes int) {
	f.log.push(flight{sentAt: now, bytes: int32(bytes)})
	if !f.silent {
		f.waiting, f.silent = now, true
	}
}

func (f *flights) unanswered(now, timeout time.Duration) bool {
	return f.silent && now-f.waiting > max(time.Second, 2*timeout)
}

// lead returns how far the next datagram's number is past the newest acknowledged.
func (f *flights) lead() int64 { return f.log.end() - f.heard }

func (f *flights) settle(a *acks, now time.Duration, path *Path, acked func(seq int64)) {
	if a.count == 0 {
		return
	}
	// The datagram at maxLead is sent many times, so its ack times nothing.
	timed := a.newest >= f.timely && f.log.has(a.newest) && !f.log.at(a.newest).acked && a.hold < maxHold*time.Millisecond && a.newest-f.heard < maxLead
	if a.newest > f.heard {
		f.heard, f.silent = a.newest, false
	}
	top, earliest := a.newest, now
	for i, run := range a.runs[:a.count] {
		bottom := top - int64(run)
		for seq := max(bottom+1, f.log.start); i%2 == 0 && seq <= top; seq++ {
			if flight := f.log.at(seq); !flight.acked {
				flight.acked, f.silent, earliest = true, false, min(earliest, flight.sentAt)
				path.pace.delivered += int(flight.bytes)
				acked(seq)
			}
		}
		top = bottom
	}
	if timed {
		sentAt := f.log.at(a.newest).sentAt
		path.measure(Echo{Valid: true, SentAt: sentAt, Hold: a.hold}, sentAt-earliest, now)
	}
}

// expire counts overdue datagrams as lost, and forgets them a good while later.
func (f *flights) expire(now time.Duration, path *Path) {
	timeout := path.Timeout()
	for ; f.judged < f.log.end(); f.judged++ {
		flight := f.log.at(f.judged)
		if !flight.acked && now-flight.sentAt < 2*timeout {
			break
		}
		path.judge(flight.acked)
	}
	for f.log.start < f.judged && (f.log.front().acked || now-f.log.front().sentAt > max(4*time.Second, 4*timeout)) {
		f.log.pop()
	}
}
