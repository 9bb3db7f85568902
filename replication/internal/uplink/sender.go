package uplink

import (
	"math"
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

// Sender is a client's end.
type Sender struct {
	link    *link.Link
	streams []*OutStream
	turn    int // the feed that goes first, should the budget not reach for all
	ledger  link.SentLog[receipt]
	body    bitio.Writer

	tick      int64 // of the last Send
	measuring decoder
}

// OutStream sends one control in one epoch.
type OutStream struct {
	stream
	owned        *predict.OwnedComponent // nil once it has ended
	first        int64                   // older ticks belong to another epoch
	acked        int64                   // the newest tick that the server holds as a baseline
	known        int64                   // the newest that it has had in any way
	oversizeMark int64                   // of its last oversize record on the control channel, or 0
}

type receipt struct {
	feed *OutStream
	tick int64
}

// NewSender takes over the link's OnAck.
func NewSender(l *link.Link) *Sender {
	w := &Sender{link: l}
	l.OnAck = func(seq int64) {
		w.ledger.Each(seq, func(r receipt) { r.feed.acked, r.feed.known = max(r.feed.acked, r.tick), max(r.feed.known, r.tick) })
	}
	return w
}

// Open starts sending a control, from the tick after now.
func (w *Sender) Open(index uint32, c *predict.OwnedComponent, epoch uint32, now int64) *OutStream {
	f := &OutStream{owned: c, first: now + 1}
	f.stream = stream{streamID: streamID{index, c.Spec.Index}, Spec: c.Spec, Epoch: epoch, format: c.Spec.FromOwner.MarkedFormat(), rows: c.Rows}
	f.acked, f.known = math.MinInt32, math.MinInt32
	w.streams = append(w.streams, f)
	return f
}

// End stops a feed.
func (f *OutStream) End() { f.owned = nil }

// Send writes up to window ticks of every feed into the link's flush.
func (w *Sender) Send(now int64, window int) {
	w.tick = now
	w.ledger.ForgetBefore(w.link.OldestSeq())
	w.streams = slices.DeleteFunc(w.streams, func(f *OutStream) bool { return f.owned == nil })
	var out *bitio.Writer
	for n := range w.streams {
		f := w.streams[(w.turn+n)%len(w.streams)]
		if c := f.owned; c.Last != now || now < f.first || max(c.ChangedAt, f.first) <= f.known || !w.encode(f, now, window) {
			continue
		}
		if out != nil && w.link.FreeBits() < w.body.Len()+128 {
			w.close(out)
			out = nil
		}
		if out == nil {
			if out = w.link.OpenDatagram(); out == nil {
				w.turn += n
				return
			}
			out.Bool(true)
			out.Write(uint64(now), tickBits)
		}
		w.record(out, f)
		w.ledger.Add(w.link.Seq(), receipt{f, now})
	}
	if out != nil {
		w.close(out)
	}
}

func (w *Sender) close(out *bitio.Writer) {
	out.Bool(false)
	w.link.SendDatagram()
}

func (w *Sender) record(out *bitio.Writer, f *OutStream) {
	out.Bool(true)
	f.write(out, f.Epoch)
	out.Uint(uint64(w.body.Len()))
	out.Splice(&w.body, 0, w.body.Len())
}

// encode fills body, and reports false if the record has to go as a parcel instead.
func (w *Sender) encode(f *OutStream, now int64, window int) bool {
	for rows := min(window, maxRows); rows > 0; rows /= 2 {
		if w.encodeRows(f, now, int64(rows), true); w.body.Len() <= maxRecordBits {
			return true
		}
	}
	if w.link.Delivered(control.Channel, f.oversizeMark) {
		w.encodeRows(f, now, 1, false)
		var out bitio.Writer
		out.Write(uint64(now), tickBits)
		w.record(&out, f)
		out.Bool(false)
		f.oversizeMark = control.Send(w.link, &control.OversizeWrite{Record: out.Bytes()})
		f.known = now
	}
	return false
}

func (w *Sender) encodeRows(f *OutStream, now, most int64, useBaseline bool) {
	c, from := f.owned, now
	for from > max(f.first, f.acked+1, now-most+1) {
		if _, ok := c.Rows.Get(from - 1); !ok {
			break
		}
		from--
	}
	var base delta.Baseline
	if row, ok := c.Rows.Get(f.acked); ok && useBaseline && f.acked < from && from-f.acked <= maxAge {
		base = delta.Baseline{Age: int(from - f.acked), Newer: row}
	}
	w.body.Reset()
	w.body.Uint(uint64(now - from))
	w.body.Uint(uint64(base.Age))
	for tick := from; tick <= now; tick++ {
		row, _ := c.Rows.Get(tick)
		delta.DefaultTables.Encode(&w.body, f.format, row, base)
		follow(&base, c.Spec, row)
	}
}

// Measure tells a meter what the state in the datagram that is being sent was spent on.
func (w *Sender) Measure(m *bitstats.Meter) {
	w.measuring.measure(m, w.tick, func(id streamID, epoch uint32) *stream {
		for _, s := range w.streams {
			if s.streamID == id && s.owned != nil && s.inEpoch(epoch) {
				return &s.stream
			}
		}
		return nil
	})
}
