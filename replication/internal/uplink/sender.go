package uplink

import (
	"slices"
	"time"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/predict"
	"github.com/oyako-net/oyako/replication/internal/bitstats"
	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/link"
	"github.com/oyako-net/oyako/replication/transport"
)

// maxRecordBits is the largest record that fits any datagram.
const maxRecordBits = 8 * (transport.MinPayload - link.MaxHeader - 24)

// Sender writes a client's streams into its datagrams.
type Sender struct {
	// DroppedInputs counts the ticks whose presses and sums were given up on, unacknowledged.
	DroppedInputs int64

	link      *link.Link
	streams   []*OutStream
	nextFirst int // the stream that goes first, so that all get a turn when the budget is short
	sentLog   link.SentLog[sentRecord]
	body      bitio.Writer // the current record, after its length

	tick      int64 // of the last Send
	measuring Decoder
}

// OutStream is the client's end of one stream, for one epoch.
type OutStream struct {
	stream
	owned         *predict.OwnedComponent // nil once it has ended
	firstTick     int64                   // older ticks belong to another epoch
	ackedTick     int64                   // the newest tick that the server holds as a baseline
	deliveredTick int64                   // the newest that was acknowledged, or queued as an oversize record
	oversizeMark  int64                   // of its last oversize record on the control channel, or 0
	ackedSentAt   time.Duration           // when the newest acknowledged record was sent
	oversize      keptRow                 // that record's row, until it has been delivered
	awaitsAck     bool                    // a record has been sent since ackedTick last moved,
	awaitedSince  time.Duration           // the first at this time
	events        []eventRow              // by tick
}

// sentRecord is what is remembered of a record until its datagram is acknowledged: its stream, and the ticks of its rows.
type sentRecord struct {
	stream   *OutStream
	from, to int64
	sentAt   time.Duration
}

// NewSender returns a sender with no streams. It takes over the link's OnAck.
func NewSender(l *link.Link) *Sender {
	s := &Sender{link: l}
	l.OnAck = func(seq int64) {
		s.sentLog.Each(seq, func(r sentRecord) {
			r.stream.noteAck(r.to)
			r.stream.ackedSentAt = max(r.stream.ackedSentAt, r.sentAt)
			r.stream.markDelivered(r.from, r.to)
		})
	}
	return s
}

// Open starts a stream for a component of the entity at an index, from the tick after now. EpochRow is the server's value then, unless it is an input.
func (s *Sender) Open(index uint32, owned *predict.OwnedComponent, epoch uint32, epochRow delta.Row, now int64) *OutStream {
	out := &OutStream{owned: owned, firstTick: now + 1, ackedTick: noTick, deliveredTick: noTick}
	out.stream = stream{streamID: streamID{index, owned.Spec.Index}, Spec: owned.Spec, Epoch: epoch, format: owned.Spec.FromOwner.MarkedFormat(), rows: owned.Rows}
	out.setEpochRow(epochRow)
	s.streams = append(s.streams, out)
	return out
}

// HasWrites reports whether any stream is of a ClientAuthoritative component.
func (s *Sender) HasWrites() bool {
	return slices.ContainsFunc(s.streams, func(out *OutStream) bool { return out.owned != nil && out.Spec.Authority != plan.Input })
}

// End stops the stream.
func (out *OutStream) End() { out.owned = nil }

// needsSending reports whether the stream has a row for a tick, and a change that the server may lack.
func (out *OutStream) needsSending(tick int64) bool {
	return out.owned.LastTick == tick && tick >= out.firstTick && out.hasUndelivered()
}

func (out *OutStream) hasUndelivered() bool {
	return max(out.owned.ChangedAt, out.firstTick) > out.deliveredTick
}

func (out *OutStream) hasRow(tick int64) bool {
	_, ok := out.owned.Rows.Get(tick)
	return ok
}

// Send writes into the link's current flush up to window rows of every stream, which
// end at a tick, or an input's at inputTick, and the presses and sums outside that window that the server may lack.
func (s *Sender) Send(tick, inputTick int64, window int, now time.Duration) {
	s.tick = tick
	s.sentLog.ForgetBefore(s.link.OldestSeq())
	s.removeEndedStreams(now)
	for _, out := range s.streams {
		s.updateBaseline(out, now)
		s.trackEvents(out, now)
		s.resendEvents(out, out.windowStart(inputTick, out.windowSize(inputTick, window, now)), now)
	}
	if inputTick != tick { // a datagram's records all end at one tick
		s.sendWindows(inputTick, window, now)
	}
	s.sendWindows(tick, window, now)
	for _, out := range s.streams {
		s.resendEvents(out, inputTick+1, now) // those that were too large for the window
	}
}

func (s *Sender) sendWindows(tick int64, window int, now time.Duration) {
	var w *bitio.Writer
	for n := range s.streams {
		out := s.streams[(s.nextFirst+n)%len(s.streams)]
		if !out.needsSending(tick) {
			continue
		}
		from, fits := s.encodeWindow(out, tick, out.windowSize(tick, window, now))
		if !fits {
			s.sendOversize(out, tick)
			continue
		}
		if w != nil && s.link.FreeBits() < s.body.Len()+128 { // 128 bits are enough for the stream and the length
			s.sendDatagram(w)
			w = nil
		}
		if w == nil {
			w = s.openDatagram(tick)
		}
		if w == nil {
			s.nextFirst += n
			return
		}
		s.addRecord(w, out, from, tick, now)
	}
	if w != nil {
		s.sendDatagram(w)
	}
}

// openDatagram starts a datagram whose records end at a tick, or returns nil if the budget is spent.
func (s *Sender) openDatagram(tick int64) *bitio.Writer {
	w := s.link.OpenDatagram()
	if w != nil {
		w.Bool(true)
		w.Write(uint64(tick), tickBits)
	}
	return w
}

// addRecord puts the encoded rows of some ticks into the open datagram.
func (s *Sender) addRecord(w *bitio.Writer, out *OutStream, from, to int64, now time.Duration) {
	s.writeRecord(w, out)
	s.sentLog.Add(s.link.Seq(), sentRecord{out, from, to, now})
	out.markSent(from, to, now)
	if !out.awaitsAck {
		out.awaitsAck, out.awaitedSince = true, now
	}
}

func (s *Sender) sendDatagram(w *bitio.Writer) {
	w.Bool(false)
	s.link.SendDatagram()
}

func (s *Sender) writeRecord(w *bitio.Writer, out *OutStream) {
	w.Bool(true)
	out.write(w, out.Epoch)
	w.Uint(uint64(s.body.Len()))
	w.Splice(&s.body, 0, s.body.Len())
}

// windowSize returns how many rows a record should have. It reaches back to the oldest
// unacknowledged press, so that no later press overtakes that.
func (out *OutStream) windowSize(tick int64, usual int, now time.Duration) int {
	return int(min(max(tick-out.oldestPress(tick, now)+1, int64(usual)), maxRows))
}

// windowStart returns the first of the newest unacknowledged rows, up to count of them, that end at a tick.
func (out *OutStream) windowStart(tick int64, count int) int64 {
	from := tick
	for from > max(out.firstTick, out.ackedTick+1, tick-int64(count)+1) && out.hasRow(from-1) {
		from--
	}
	return from
}

// encodeWindow fills body with as much of a window as fits a datagram, and reports whether even one row does.
func (s *Sender) encodeWindow(out *OutStream, tick int64, window int) (from int64, fits bool) {
	for count := window; count > 0 && !fits; count /= 2 {
		from = out.windowStart(tick, count)
		fits = s.encodeRows(out, from, tick, true)
	}
	return from, fits
}

// encodeRows fills body with the rows of some ticks, and reports whether they fit a datagram.
func (s *Sender) encodeRows(out *OutStream, from, to int64, useBaseline bool) bool {
	age := 0
	if useBaseline {
		age = out.baselineAge(from)
	}
	base, _ := out.baseline(from, age)
	s.body.Reset()
	s.body.Uint(uint64(to - from))
	s.body.Uint(uint64(age))
	for tick := from; tick <= to; tick++ {
		row, _ := out.rows.Get(tick)
		delta.DefaultTables.Encode(&s.body, out.format, row, base)
		advanceBaseline(&base, out.Spec, row)
	}
	return s.body.Len() <= maxRecordBits
}

// sendOversize sends one row on the control channel. It reports false, and does nothing, while the last such row is undelivered.
func (s *Sender) sendOversize(out *OutStream, tick int64) bool {
	if !s.link.Delivered(control.Channel, out.oversizeMark) {
		return false
	}
	s.encodeRows(out, tick, tick, false)
	var w bitio.Writer
	w.Write(uint64(tick), tickBits)
	s.writeRecord(&w, out)
	w.Bool(false)
	out.oversizeMark = control.Send(s.link, &control.OversizeWrite{Record: w.Bytes()})
	out.markDelivered(tick, tick)
	if row, _ := out.rows.Get(tick); out.keepsBaselines() {
		out.oversize.set(tick, row)
	}
	return true
}

// Measure tells a meter what the state in the datagram that is being sent was spent on.
func (s *Sender) Measure(m *bitstats.Meter) {
	s.measuring.measure(m, s.tick, func(id streamID, epoch uint32) *stream {
		for _, out := range s.streams {
			if out.streamID == id && out.owned != nil && out.inEpoch(epoch) {
				return &out.stream
			}
		}
		return nil
	})
}
