package uplink

import (
	"slices"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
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
	link      *link.Link
	streams   []*OutStream
	nextFirst int // the stream that goes first, so that all get a turn when the budget is short
	sentLog   link.SentLog[sentRecord]
	body      bitio.Writer // the current record, after its length

	tick      int64 // of the last Send
	measuring decoder
}

// OutStream is the client's end of one stream, for one epoch.
type OutStream struct {
	stream
	owned         *predict.OwnedComponent // nil once it has ended
	firstTick     int64                   // older ticks belong to another epoch
	ackedTick     int64                   // the newest tick that the server holds as a baseline
	deliveredTick int64                   // the newest that was acknowledged, or queued as an oversize record
	oversizeMark  int64                   // of its last oversize record on the control channel, or 0
}

// sentRecord is what is remembered of a record until its datagram is acknowledged: its stream, and the tick of its last row.
type sentRecord struct {
	stream *OutStream
	tick   int64
}

// NewSender returns a sender with no streams. It takes over the link's OnAck.
func NewSender(l *link.Link) *Sender {
	s := &Sender{link: l}
	l.OnAck = func(seq int64) {
		s.sentLog.Each(seq, func(r sentRecord) {
			r.stream.ackedTick = max(r.stream.ackedTick, r.tick)
			r.stream.deliveredTick = max(r.stream.deliveredTick, r.tick)
		})
	}
	return s
}

// Open starts a stream for a component of the entity at an index, from the tick after now.
func (s *Sender) Open(index uint32, owned *predict.OwnedComponent, epoch uint32, now int64) *OutStream {
	out := &OutStream{owned: owned, firstTick: now + 1, ackedTick: noTick, deliveredTick: noTick}
	out.stream = stream{streamID: streamID{index, owned.Spec.Index}, Spec: owned.Spec, Epoch: epoch, format: owned.Spec.FromOwner.MarkedFormat(), rows: owned.Rows}
	s.streams = append(s.streams, out)
	return out
}

// End stops the stream.
func (out *OutStream) End() { out.owned = nil }

// needsSending reports whether the stream has a row for this tick, and a change that the server may lack.
func (out *OutStream) needsSending(now int64) bool {
	return out.owned.LastTick == now && now >= out.firstTick && max(out.owned.ChangedAt, out.firstTick) > out.deliveredTick
}

// Send writes up to window ticks of every stream into the link's current flush.
func (s *Sender) Send(now int64, window int) {
	s.tick = now
	s.sentLog.ForgetBefore(s.link.OldestSeq())
	s.streams = slices.DeleteFunc(s.streams, func(out *OutStream) bool { return out.owned == nil })
	var w *bitio.Writer
	for n := range s.streams {
		out := s.streams[(s.nextFirst+n)%len(s.streams)]
		if !out.needsSending(now) || !s.encode(out, now, window) {
			continue
		}
		if w != nil && s.link.FreeBits() < s.body.Len()+128 { // 128 bits are enough for the stream and the length
			s.sendDatagram(w)
			w = nil
		}
		if w == nil {
			w = s.link.OpenDatagram()
			if w == nil {
				s.nextFirst += n
				return
			}
			w.Bool(true)
			w.Write(uint64(now), tickBits)
		}
		s.writeRecord(w, out)
		s.sentLog.Add(s.link.Seq(), sentRecord{out, now})
	}
	if w != nil {
		s.sendDatagram(w)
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

// encode fills body with as many rows as fit a datagram. If not even one does, it reports false,
// and sends that row on the control channel unless the last such record is still undelivered.
func (s *Sender) encode(out *OutStream, now int64, window int) bool {
	for rows := min(window, maxRows); rows > 0; rows /= 2 {
		s.encodeRows(out, now, int64(rows), true)
		if s.body.Len() <= maxRecordBits {
			return true
		}
	}
	if s.link.Delivered(control.Channel, out.oversizeMark) {
		s.encodeRows(out, now, 1, false)
		var w bitio.Writer
		w.Write(uint64(now), tickBits)
		s.writeRecord(&w, out)
		w.Bool(false)
		out.oversizeMark = control.Send(s.link, &control.OversizeWrite{Record: w.Bytes()})
		out.deliveredTick = now
	}
	return false
}

// encodeRows fills body with the newest unacknowledged rows, up to maxCount of them.
func (s *Sender) encodeRows(out *OutStream, now, maxCount int64, useBaseline bool) {
	owned, from := out.owned, now
	for from > max(out.firstTick, out.ackedTick+1, now-maxCount+1) {
		if _, ok := owned.Rows.Get(from - 1); !ok {
			break
		}
		from--
	}
	var base delta.Baseline
	if row, ok := owned.Rows.Get(out.ackedTick); ok && useBaseline && out.ackedTick < from && from-out.ackedTick <= maxAge {
		base = delta.Baseline{Age: int(from - out.ackedTick), Newer: row}
	}
	s.body.Reset()
	s.body.Uint(uint64(now - from))
	s.body.Uint(uint64(base.Age))
	for tick := from; tick <= now; tick++ {
		row, _ := owned.Rows.Get(tick)
		delta.DefaultTables.Encode(&s.body, out.format, row, base)
		advanceBaseline(&base, owned.Spec, row)
	}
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
