package gateway

import (
	"slices"
	"time"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/client"
)

// serverClock follows the server's ticks, to tell a client of version 2 how early its inputs come.
// The server is in this process, so a snapshot arrives as its tick ends.
type serverClock struct {
	tick   int64 // of the newest snapshot, or 0
	tickAt time.Time

	partialSince time.Time // when the snapshot that has yet to be sent on was first seen incomplete

	// The least early input since the last tick event, if inputTick is not 0.
	inputTick  int64
	inputEarly float64

	// What the client has been told.
	sentTick int64
	sentPace plan.Pace
}

// noteSnapshot must follow each Update of the replication client.
func (c *serverClock) noteSnapshot(from *client.Client, now time.Time) {
	if tick := int64(from.Frame.RenderTick); tick != c.tick { // the newest, since nothing is interpolated
		c.tick, c.tickAt = tick, now
	}
}

// noteInput measures how long before its tick an input has come, in ticks at full speed.
func (c *serverClock) noteInput(inst *plan.Instance, tick int64, now time.Time) {
	serverTime := inst.Pace.TimeOf(float64(c.tick)) + inst.Ticks(now.Sub(c.tickAt))
	early := inst.Pace.TimeOf(float64(tick)) - serverTime
	if c.inputTick == 0 || early < c.inputEarly {
		c.inputTick, c.inputEarly = tick, early
	}
}

// awaitsRest reports whether more datagrams of the newest snapshot may be about to come. An update
// that was sent now would mix two ticks. The wait is short, since a budget may have left them out.
func (c *serverClock) awaitsRest(from *client.Client, now time.Time) bool {
	if c.tick == c.sentTick || from.Receiver.Settled() >= from.Receiver.Newest {
		return false
	}
	if c.partialSince.IsZero() {
		c.partialSince = now
	}
	return now.Sub(c.partialSince) < from.Instance.Duration(0.5)
}

// queueClock ends an update of version 2: it queues the game's pace if that has changed, and the tick event.
func (rc *remoteClient) queueClock() {
	c := &rc.clock
	if !slices.Equal(c.sentPace, rc.inst.Pace) {
		c.sentPace = slices.Clone(rc.inst.Pace)
		event := paceEvent{Type: "pace"}
		for _, change := range c.sentPace {
			event.Changes = append(event.Changes, paceChange(change))
		}
		rc.out.add(event)
	}
	event := tickEvent{Type: "tick", Tick: c.tick, Received: rc.framesReceived}
	if c.inputTick != 0 {
		event.Input, event.Early = c.inputTick, new(float32(c.inputEarly))
	}
	rc.out.add(event)
	c.sentTick, c.inputTick, c.partialSince = c.tick, 0, time.Time{}
}
