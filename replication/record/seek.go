package record

import (
	"math"
	"slices"
	"time"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/record/format"
)

const (
	// handshake is how many exchanges it takes a client to join, with room to spare.
	handshake = 6
	// leadIn is how many snapshots a client is shown of a still frame, to get all of it and set its clocks.
	leadIn = 16
)

// unlimited suits a server whose one client is in the same goroutine.
var unlimited = replication.ServerOptions{Budget: math.MaxInt32, Limits: replication.Limits{Datagrams: 1 << 20, Bytes: 1 << 30, Messages: 1 << 20}}

// SeekTo goes to the last frame that is not after a tick, or else to the first, and leaves it in the world.
//
// To the client's callbacks it is like leaving and joining again: every entity despawns, OnJoin and
// OnLevel follow, and the frame's entities spawn. The messages in between are skipped. If the
// frame is damaged, nothing changes. Do not call it from a callback or system.
func (p *Playback) SeekTo(tick int64) error {
	cursor := p.recording.cursorAt(tick)
	frame, err := cursor.next()
	if err != nil {
		return err
	}
	next, ending := cursor.next()
	for next != nil && next.Tick <= tick {
		frame = next
		next, ending = cursor.next()
	}
	start := p.inst.TickOf(max(0, p.inst.LastSnapshotAt(frame.Tick)-leadIn))
	stage, err := newStage(p.game, &p.recording.Header, start, frame.Level, &unlimited)
	if err != nil {
		return err
	}
	p.stage, p.cursor, p.next, p.ending = stage, cursor, next, ending
	p.last, p.position = frame.Tick, float64(frame.Tick)
	stage.queue = []*format.Frame{{Entities: frame.Entities}}
	if first, _ := p.recording.Ticks(); frame.Tick == first {
		// No frame comes before it, from which play could reach its messages.
		messages := slices.DeleteFunc(slices.Clone(frame.Events), func(e format.Event) bool { return e.Message == format.LevelChange })
		stage.queue = append(stage.queue, &format.Frame{Tick: first, Entities: frame.Entities, Events: messages})
	}
	if err := p.join(start, frame.Tick); err != nil {
		return err
	}
	return p.client.Update(p.clock) // for the frame systems
}

// join takes the client to a new stage, and runs that from one tick to another while the client's systems rest.
func (p *Playback) join(from, to int64) (err error) {
	plan.Unwrap(p.client).Rejoin(p.stage.server.Connect())
	p.inst.Paused = true
	defer func() { p.inst.Paused = false }()
	for i := 0; i < handshake && err == nil; i++ {
		err = p.exchange(2*time.Second/time.Duration(p.inst.SendRate), from)
	}
	for tick := from + 1; tick <= to && err == nil; tick++ {
		err = p.exchange(p.inst.Duration(1), tick)
	}
	return err
}
