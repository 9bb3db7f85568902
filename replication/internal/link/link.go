// Package link numbers and acknowledges datagrams, and carries messages in the
// room that state leaves in them. It is the same on both sides, and outlives a
// connection: to a link, a resumed session is just an outage.
//
// A datagram is, in bits,
//
//	version    8
//	sequence   16
//	acks       1, and in the first datagram of a flush: newest (16), how long ago it
//	           came (ms), then alternating runs of received and missing ones
//	state      the caller's
//	fragments  of messages, each behind a 1 bit; then a 0 bit
package link

import (
	"errors"
	"time"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/replication/transport"
)

// Version is the first byte of every datagram. Bump it with any change of the wire encoding.
const Version = 1

// FirstSequence makes every session's 16-bit counters wrap in its first seconds, rather than only in long ones.
const FirstSequence = 1<<24 - 100

const (
	seqBits = 16
	// maxLead is how far numbers may run past the newest acknowledged before either side
	// could mistake them. The datagram there is empty, and is repeated until an ack comes.
	maxLead = 1 << (seqBits - 2)
	// stall is longer than the time between two flushes at any send rate.
	stall = 1500 * time.Millisecond
	// MaxHeader bounds a datagram's own bytes, before the state.
	MaxHeader = 12 + maxAckBits/8
)

var (
	// ErrMalformed is for a datagram that no peer of this version would send.
	ErrMalformed = errors.New("malformed datagram")
	// ErrStale is for a datagram that came twice, or too late to be of use.
	ErrStale = errors.New("stale datagram")
)

// Counts are a link's running totals. Bytes include the transport's overhead.
type Counts struct {
	DatagramsSent, DatagramsReceived int64
	BytesSent, BytesReceived         int64
	PayloadSent, PayloadReceived     int64
	Resent                           int64 // fragments
}

// Link is one side of a session. Times are durations since any fixed moment.
type Link struct {
	Counts
	Path
	// OnAck hears once of each datagram that the other side has accepted.
	OnAck func(seq int64)
	// Tap is nil unless the link is being inspected.
	Tap *Tap
	// SkipMessages leaves the end of each datagram unread, for a client that only acknowledges.
	SkipMessages bool
	// Sending and Receiving are how many channels, from the first, may be used so far.
	Sending, Receiving int
	// Budget is the bytes a second of the last flush: less than it was given if the path or the transport is congested.
	Budget int

	flights  flights
	arrivals arrivals
	channels channels

	// The flush under way.
	conn     transport.Conn
	info     transport.Info
	now      time.Duration
	credit   float64 // bytes that may be sent; a last datagram may overdraw it
	reserved float64 // of the credit, for messages
	opened   int     // datagrams
	posted   bool    // one of them was for messages alone
	starved  bool    // in the last flush that sent anything, state left no room for a message
	w        *bitio.Writer

	// The datagram being read.
	r   bitio.Reader
	seq int64
}

// New returns a link whose datagrams and fragments are numbered from first on, as the other side's are.
func New(channels []Channel, first int64) *Link {
	l := &Link{Sending: len(channels), Receiving: len(channels), w: new(bitio.Writer)}
	l.flights.log.start, l.flights.judged, l.flights.heard = first, first, first-1
	l.arrivals.init(first)
	l.channels.init(channels, first)
	l.now = -time.Hour // so that the first flush has its full credit
	return l
}

// UseWriter makes the link build its datagrams in a writer that it shares with others, and that so stays in the cache.
// Links that share one must not flush at the same time.
func (l *Link) UseWriter(w *bitio.Writer) { l.w = w }

// BeginFlush starts sending on conn, within a budget in bytes a second. Interval is the usual time between flushes.
func (l *Link) BeginFlush(conn transport.Conn, now, interval time.Duration, budget int) {
	l.conn, l.info, l.opened, l.posted = conn, conn.Info(), 0, false
	if l.info.Budget > 0 {
		budget = min(budget, l.info.Budget)
	}
	if l.DatagramsSent > 0 {
		l.pace.late = max(l.pace.late, min(now-l.now-interval, maxAckDelay))
	}
	budget = l.pace.allow(budget, now, &l.Path)
	l.Budget = budget
	l.noteStall(now)
	most := 1.5 * float64(budget) * interval.Seconds()
	if l.flights.unanswered(now, l.Timeout()) {
		most = 1 // nobody seems to listen: one datagram will do
	}
	l.credit = min(l.credit+float64(budget)*(now-l.now).Seconds(), most)
	l.now = now
	l.flights.expire(now, &l.Path)
	l.channels.forgetBefore(l.flights.log.start)
	l.reserved = min(float64(l.channels.prepare(now, l.Timeout(), l.Sending)), l.credit/2)
}

func (l *Link) noteStall(now time.Duration) {
	if now-l.now > stall {
		l.flights.timely = l.Seq()
	}
}

// OpenDatagram starts a datagram for state, or returns nil if the budget is spent.
func (l *Link) OpenDatagram() *bitio.Writer {
	if l.starved && l.opened == 0 && l.mayOpen() && l.channels.ready(l.Sending) {
		l.sendMessages() // a budget of one datagram a flush goes to state and messages in turn
	}
	if !l.mayOpen() || l.opened > 0 && l.credit <= l.reserved {
		return nil
	}
	return l.begin(l.Seq())
}

func (l *Link) mayOpen() bool { return l.credit > 0 && l.flights.lead() < maxLead }

func (l *Link) begin(seq int64) *bitio.Writer {
	l.w.Reset()
	l.w.Write(Version, 8)
	l.w.Write(uint64(seq), seqBits)
	if l.w.Bool(l.opened == 0 && l.arrivals.any) {
		l.arrivals.write(l.w, l.now)
	}
	l.opened++
	return l.w
}

// readHeader reads what begin wrote, and returns the datagram's number. Of the numbers that
// their 16 bits may stand for, it takes those nearest to nearSeq and nearAck.
func readHeader(r *bitio.Reader, acks *acks, nearSeq, nearAck int64) (seq int64) {
	if r.Read(8) != Version {
		r.Fail()
	}
	seq = bitio.Unwrap(r.Read(seqBits), seqBits, nearSeq)
	if r.Bool() {
		acks.read(r, nearAck)
	}
	return seq
}

// Seq returns the number of the open datagram.
func (l *Link) Seq() int64 { return l.flights.log.end() }

// OldestSeq returns the number of the oldest datagram that may still be acknowledged.
func (l *Link) OldestSeq() int64 { return l.flights.log.start }

// OldestAwaited returns the number of the oldest datagram that is neither acknowledged nor presumed lost.
func (l *Link) OldestAwaited() int64 { return l.flights.judged }

// Room returns how many more bits of state the open datagram takes; it is negative once overfull.
func (l *Link) Room() int { return 8*l.info.MaxPayload - l.w.Len() - 1 }

// Spare returns about how many more bits of state the budget has room for, in this datagram and further ones.
func (l *Link) Spare() int {
	return int(8*(l.credit-l.reserved-float64(l.info.Overhead))*float64(l.info.MaxPayload)/float64(l.info.MaxPayload+l.info.Overhead)) - l.w.Len()
}

// SendDatagram fills the open datagram with messages and sends it.
func (l *Link) SendDatagram() {
	l.Resent += l.channels.fill(l.w, 8*l.info.MaxPayload, l.Seq(), l.now, l.Sending)
	l.flights.add(l.now, len(l.w.Bytes())+l.info.Overhead)
	l.pace.sent += len(l.w.Bytes()) + l.info.Overhead
	l.send()
}

func (l *Link) send() {
	data := l.w.Bytes()
	l.credit -= float64(len(data) + l.info.Overhead)
	l.DatagramsSent++
	l.PayloadSent += int64(len(data))
	l.BytesSent += int64(len(data) + l.info.Overhead)
	if l.Tap != nil {
		l.Tap.Sent(data)
	}
	_ = l.conn.Send(data) // like a loss; a connection that has ended says so on Receive
}

// EndFlush ends a flush: it sends the messages that did not ride with state, and the
// acks if nothing else went. The state of such a datagram is a single 0 bit.
func (l *Link) EndFlush() {
	for l.mayOpen() && (l.opened == 0 || l.channels.ready(l.Sending)) {
		l.sendMessages()
	}
	if l.opened > 0 {
		l.starved = !l.posted && l.channels.ready(l.Sending)
	} else if l.credit > 0 {
		l.probe()
	}
}

func (l *Link) sendMessages() {
	l.begin(l.Seq()).Bool(false)
	l.SendDatagram()
	l.posted = true
}

// probe sends the datagram at maxLead, with neither state nor messages.
func (l *Link) probe() {
	if l.flights.lead() == maxLead {
		l.flights.add(l.now, 0)
	}
	l.begin(l.Seq()-1).Write(0, 2)
	l.send()
}

// Busy reports whether there are messages under way or datagrams to acknowledge.
func (l *Link) Busy() bool { return l.arrivals.owed || l.channels.busy() }

// Urgent reports whether messages are due to go out, or an ack should not wait for the next state.
func (l *Link) Urgent(now time.Duration) bool {
	return l.arrivals.awaited || l.arrivals.owed && now-l.now >= maxAckDelay/2 || l.channels.prepare(now, l.Timeout(), l.Sending) > 0
}

// Read starts on a datagram, takes its acks, and returns a reader that stands at its state.
// The caller reads that, then calls ReadMessages, and Accept if all was well.
func (l *Link) Read(data []byte, overhead int, now time.Duration) (*bitio.Reader, error) {
	l.DatagramsReceived++
	l.PayloadReceived += int64(len(data))
	l.BytesReceived += int64(len(data) + overhead)
	if l.Tap != nil {
		l.Tap.Received(data)
	}
	r := &l.r
	r.Reset(data)
	var acks acks
	l.seq = readHeader(r, &acks, l.arrivals.newest, l.Seq())
	l.Echo = Echo{}
	if r.Failed() || acks.count > 0 && acks.newest >= l.Seq() { // it acknowledges what has not been sent
		return nil, ErrMalformed
	}
	l.noteStall(now)
	l.flights.settle(&acks, now, &l.Path, l.acked) // a repeated probe has a stale number and fresh acks
	if l.arrivals.has(l.seq) {
		return nil, ErrStale
	}
	return r, nil
}

func (l *Link) acked(seq int64) {
	l.channels.acked(seq)
	if l.OnAck != nil {
		l.OnAck(seq)
	}
}

// ReadMessages checks the rest of the datagram and returns how many messages end in it.
func (l *Link) ReadMessages() (int, error) {
	if l.SkipMessages {
		l.channels.arrived = fragmentList{}
		return 0, nil
	}
	l.channels.arrived.read(&l.r)
	if l.r.Failed() || l.r.Left() >= 8 {
		return 0, ErrMalformed
	}
	return l.channels.check(l.Receiving)
}

// Accept promises to acknowledge the datagram, and hands the messages that it
// completes to deliver, which may keep them. After an error the session cannot go on.
func (l *Link) Accept(now time.Duration, deliver func(channel int, message []byte)) error {
	l.arrivals.add(l.seq, now)
	l.arrivals.awaited = l.arrivals.awaited || l.channels.needsAck()
	return l.channels.accept(deliver)
}
