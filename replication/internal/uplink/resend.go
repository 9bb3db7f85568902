package uplink

import (
	"slices"
	"time"

	"github.com/oyako-net/oyako/internal/systems/predict"
)

// This file has the part of a Sender that gets every press and sum to the server, also when the usual repeats have not.

const (
	// maxEventAge is how long a client tries to deliver a press or sum.
	maxEventAge = time.Second
	// resendInterval is the time between two tries once an ack is overdue, and maxResendWait that before then.
	resendInterval = 100 * time.Millisecond
	maxResendWait  = 400 * time.Millisecond

	neverSent = -time.Hour
)

// eventRow is an input's row that has a press or sum, and has not been acknowledged.
type eventRow struct {
	predict.EventTick
	sentAt time.Duration // most recently
}

// mayResend reports whether the row would still be in time to count.
func (e *eventRow) mayResend(now time.Duration) bool {
	return now-e.At <= maxEventAge+resendInterval
}

// resendDue reports whether the row should be sent now. Timeout is how long an ack may take.
func (e *eventRow) resendDue(now, timeout time.Duration) bool {
	wait := maxResendWait
	if now-e.At > timeout {
		wait = resendInterval
	}
	return e.mayResend(now) && now-e.sentAt >= wait
}

// trackEvents takes over the ticks with events that the predictor has run, and gives
// up on those that are too old to send again, once the acks of much later records show them to be lost.
func (s *Sender) trackEvents(out *OutStream, now time.Duration) {
	for _, e := range out.owned.NewEvents {
		out.events = append(out.events, eventRow{e, neverSent})
	}
	out.owned.NewEvents = out.owned.NewEvents[:0]
	waiting := len(out.events)
	out.events = slices.DeleteFunc(out.events, func(e eventRow) bool {
		return !e.mayResend(now) && out.ackedSentAt-e.sentAt > s.link.Timeout()
	})
	s.DroppedInputs += int64(waiting - len(out.events))
}

// removeEndedStreams counts as dropped those of their events that were too old to be sent again. The others were still on their way.
func (s *Sender) removeEndedStreams(now time.Duration) {
	s.streams = slices.DeleteFunc(s.streams, func(out *OutStream) bool {
		if out.owned != nil {
			return false
		}
		for _, e := range out.events {
			if !e.mayResend(now) {
				s.DroppedInputs++
			}
		}
		return true
	})
}

// oldestPress returns the tick of the oldest press that the server may lack and could still count, if that is before another.
func (out *OutStream) oldestPress(before int64, now time.Duration) int64 {
	for _, e := range out.events {
		if e.HasPress && e.mayResend(now) {
			return min(e.Tick, before)
		}
	}
	return before
}

// markSent notes that the rows of some ticks have been sent.
func (out *OutStream) markSent(from, to int64, now time.Duration) {
	for i := range out.events {
		if e := &out.events[i]; e.Tick >= from && e.Tick <= to {
			e.sentAt = now
		}
	}
}

// markDelivered notes that the server has the rows of some ticks, or is sure to get them.
func (out *OutStream) markDelivered(from, to int64) {
	out.deliveredTick = max(out.deliveredTick, to)
	out.events = slices.DeleteFunc(out.events, func(e eventRow) bool { return e.Tick >= from && e.Tick <= to })
}

// resendEvents sends a stream's events from before a tick, if one of them is due. A datagram's
// records all end at one tick, so these go in datagrams of their own, each from an event to a later one.
func (s *Sender) resendEvents(out *OutStream, before int64, now time.Duration) {
	timeout := s.link.Timeout()
	for {
		first := slices.IndexFunc(out.events, func(e eventRow) bool { return e.Tick < before && e.resendDue(now, timeout) })
		if first < 0 {
			return
		}
		from := out.events[first].Tick
		if _, ok := out.owned.Rows.Get(from); !ok {
			out.events[first].sentAt = now // ticks far ahead have overwritten it
			continue
		}
		to := out.lastEventInRun(first, before)
		for !s.encodeRows(out, from, to, false) && to > from {
			to = from + (to-from)/2
		}
		if !s.sendAlone(out, from, to, now) {
			return
		}
	}
}

// lastEventInRun returns the tick of the last event that one record can hold, together with the event at an index.
func (out *OutStream) lastEventInRun(first int, before int64) int64 {
	from := out.events[first].Tick
	end := from + 1
	for end < min(before, from+maxRows) && out.hasRow(end) {
		end++
	}
	last := first
	for last+1 < len(out.events) && out.events[last+1].Tick < end {
		last++
	}
	return out.events[last].Tick
}

// sendAlone sends the record that has been encoded, and no other with it. It reports false if that must wait.
func (s *Sender) sendAlone(out *OutStream, from, to int64, now time.Duration) bool {
	if s.body.Len() > maxRecordBits {
		return s.sendOversize(out, to)
	}
	w := s.openDatagram(to)
	if w == nil {
		return false
	}
	s.addRecord(w, out, from, to, now)
	s.sendDatagram(w)
	return true
}
