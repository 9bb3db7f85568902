package record

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/internal/session"
	"github.com/oyako-net/oyako/replication/record/format"
)

const (
	minLength       = 10 * time.Millisecond // anything less is a number that lacks its unit
	maxWindowLength = 30 * time.Second
	// maxWindowBytes bounds a window's memory. Beyond it the window is shorter than it was asked to be.
	maxWindowBytes = 64 << 20
	// clipWorkPerSnapshot is how many entities of frames may be put into clips after one snapshot. The other players wait for the next.
	clipWorkPerSnapshot = 50_000
)

// Roughly the memory of an id, of a player's entry in a frame's views, and of an event's recipients.
const idBytes, viewBytes, recipientsBytes = 4, 48, 32

// Window keeps the last seconds of a server's game in memory, to replay them to its players. It belongs to that server's goroutine.
type Window struct {
	server  *replication.Server
	builder *frameBuilder
	filter  *frameFilter
	clips   *clipWriter
	length  time.Duration

	frames  []*windowFrame // oldest first
	bytes   int            // their sum
	waiting []clipRequest  // at most one for each player
	view    []uint32       // scratch

	recipients []recipients // of each of the builder's events
	released   int          // how many of those events a snapshot has followed; in a pause there are many snapshots to a frame
}

// recipients says which players were sent a message.
type recipients struct {
	except  ecs.PeerID   // or ecs.Nobody
	viewers []ecs.PeerID // of a message to an entity: those who saw that when it was sent, or at the next snapshot; ascending
}

// windowFrame is a frame, with what each player was sent of it. It is not changed once it has been added.
type windowFrame struct {
	*format.Frame
	recipients []recipients // of each event
	// views has the ids that each player saw, in no order. A player who was sent no state, as while it joined, has no entry.
	views map[ecs.PeerID][]uint32
	whole bool // nothing was hidden, and the views are all nil
	bytes int  // roughly the memory that it adds to the frame before
}

// clipRequest is a replay that one player has yet to be sent.
type clipRequest struct {
	ReplayOptions
	to     *replication.Peer
	frames []*windowFrame // nil until the next snapshot
}

// ReplayOptions adjust a replay.
type ReplayOptions struct {
	// Length is how much of the game is shown. It ends with the next snapshot, and so has the present tick. The default, and the most, is all that the window holds.
	Length time.Duration
	// Speed is how many of those seconds are played in a second, from 0.1 to 64. The default is 1.
	Speed float64
	// Reveal names entities that are shown even to players who did not see them at the time, such as the killer in a kill-cam.
	Reveal []ecs.NetID
}

// NewWindow starts keeping a server's last seconds, up to 30, until the server closes.
func NewWindow(srv *replication.Server, length time.Duration) (*Window, error) {
	if srv == nil {
		return nil, errNilServer
	}
	if length < minLength || length > maxWindowLength {
		return nil, fmt.Errorf("a window's length is %v; make it from %v to %v", length, minLength, maxWindowLength)
	}
	w := &Window{server: srv, length: length}
	w.builder = newFrameBuilder(srv, w.addFrame, func() { w.frames, w.waiting = nil, nil })
	w.filter = newFrameFilter(w.builder)
	var err error
	w.clips, err = newClipWriter(w.builder)
	if err != nil {
		w.builder.unsubscribe()
		return nil, err
	}
	s := w.builder.subscriber
	s.OnSnapshot, s.OnMessage, s.OnLevel = w.onSnapshot, w.addMessage, w.startLevel
	return w, nil
}

// Replay sends the last seconds to some players, whose clients get them in [OnReplay]. Each is shown only what it was
// sent at the time. The game goes on meanwhile. The options may be nil.
//
// A replay takes the place of an earlier one that is still waiting to be sent to the same player.
func (w *Window) Replay(opts *ReplayOptions, to ...*replication.Peer) error {
	o := *cmp.Or(opts, new(ReplayOptions))
	o.Speed = cmp.Or(o.Speed, 1)
	switch {
	case o.Length != 0 && o.Length < minLength:
		return fmt.Errorf("a replay's length is %v; make it at least %v, or 0 for all that the window holds", o.Length, minLength)
	case !isClipSpeed(o.Speed):
		return fmt.Errorf("a replay's speed is %v; make it from %v to %v", o.Speed, plan.MinSpeed, maxSpeed)
	case slices.Contains(to, nil):
		return errors.New("a player to replay to is nil; check the result of Server.Peer")
	case w.builder.world.Closed:
		return replication.ErrClosed
	}
	o.Length, o.Reveal = cmp.Or(o.Length, w.length), slices.Clone(o.Reveal)
	for _, p := range to {
		w.waiting = slices.DeleteFunc(w.waiting, func(r clipRequest) bool { return r.to == p })
		w.waiting = append(w.waiting, clipRequest{ReplayOptions: o, to: p})
	}
	return nil
}

// lastFrames returns the frames of the last so much of the game.
func (w *Window) lastFrames(length time.Duration) []*windowFrame {
	from := w.builder.lastTick - int64(math.Round(w.builder.inst.Ticks(length)))
	first, _ := slices.BinarySearchFunc(w.frames, from, func(f *windowFrame, tick int64) int { return cmp.Compare(f.Tick, tick) })
	return w.frames[first:]
}

func (w *Window) onSnapshot() {
	for ; w.released < len(w.recipients); w.released++ {
		w.addViewers(w.released)
	}
	w.builder.onSnapshot()
	w.chooseFrames()
	w.sendClips()
}

// chooseFrames gives their frames to the requests that have none yet.
func (w *Window) chooseFrames() {
	for i := range w.waiting {
		if r := &w.waiting[i]; r.frames == nil {
			r.frames = append([]*windowFrame{}, w.lastFrames(r.Length)...)
		}
	}
}

func (w *Window) addMessage(m *plan.Message, target, except uint32, value reflect.Value) {
	w.builder.addMessage(m, target, except, value)
	if event := len(w.recipients); event < len(w.builder.events) {
		w.recipients = append(w.recipients, recipients{except: ecs.PeerID(except)})
		w.addViewers(event)
	}
}

// addViewers notes the players who now see the target of one of the builder's events.
func (w *Window) addViewers(event int) {
	world, to, target := w.builder.world, &w.recipients[event], uint32(w.builder.events[event].Target)
	if target == 0 {
		return
	}
	for _, c := range world.Clients {
		if i, found := slices.BinarySearch(to.viewers, ecs.PeerID(c.ID)); !found && c.Sender.Status(target).Visible {
			to.viewers = slices.Insert(to.viewers, i, ecs.PeerID(c.ID))
		}
	}
}

// startLevel forgets the level that has ended.
func (w *Window) startLevel(level string) {
	w.chooseFrames()
	w.builder.level, w.builder.events = level, nil
	w.frames, w.bytes, w.recipients, w.released = nil, 0, nil, 0
}

func (w *Window) addFrame(frame *format.Frame) {
	last := &windowFrame{Frame: new(format.Frame)}
	if len(w.frames) > 0 {
		last = w.frames[len(w.frames)-1]
	}
	f := &windowFrame{Frame: frame, recipients: w.recipients, bytes: addedBytes(last.Frame, frame)}
	w.recipients, w.released = nil, 0
	for _, to := range f.recipients {
		f.bytes += recipientsBytes + idBytes*cap(to.viewers)
	}
	w.addViews(f, last)
	w.frames = append(w.frames, f)
	w.bytes += f.bytes

	keep := len(w.lastFrames(w.length))
	for len(w.frames) > keep || w.bytes > maxWindowBytes && len(w.frames) > 1 {
		w.bytes -= w.frames[0].bytes
		w.frames[0] = nil
		w.frames = w.frames[1:]
	}
}

// addViews notes in a frame what each player sees. It shares the views that are as in the last frame.
func (w *Window) addViews(f, last *windowFrame) {
	world := w.builder.world
	f.views, f.whole = make(map[ecs.PeerID][]uint32, len(world.Clients)), !world.Filtered()
	for _, c := range world.Clients {
		if !world.HasLastSnapshot(c.ID) {
			continue
		}
		var view []uint32
		if !f.whole {
			w.view = c.Sender.AppendVisible(w.view[:0])
			view = last.views[ecs.PeerID(c.ID)]
		}
		if !f.whole && !slices.Equal(view, w.view) {
			view = slices.Clone(w.view)
			f.bytes += idBytes * len(view)
		}
		f.views[ecs.PeerID(c.ID)] = view
		f.bytes += viewBytes
	}
}

// addedBytes estimates the memory of a frame that it does not share with the one before.
func addedBytes(before, f *format.Frame) int {
	const pointerBytes, entityBytes, valueBytes, eventBytes = 8, 80, 24, 40
	bytes := pointerBytes * len(f.Entities)
	for old, cur := range pairByID(before.Entities, f.Entities) {
		if cur == nil || cur == old {
			continue
		}
		bytes += entityBytes + valueBytes*len(cur.Values)
		for i, v := range cur.Values {
			if old == nil || i >= len(old.Values) || old.Values[i].Bytes != v.Bytes {
				bytes += len(v.Bytes)
			}
		}
	}
	for _, e := range f.Events {
		bytes += eventBytes + len(e.Body)
	}
	return bytes
}

// sendClips serves the waiting players in turn, but for those whose last clip is still on its way.
func (w *Window) sendClips() {
	channel, work := session.ClipChannel(w.builder.inst.Plan), 0
	w.waiting = slices.DeleteFunc(w.waiting, func(r clipRequest) bool {
		if p, _ := w.server.Peer(r.to.ID()); p != r.to {
			return true
		}
		link := w.builder.world.Client(uint32(r.to.ID())).Link
		if work >= clipWorkPerSnapshot || link.Backlog(channel) > 0 {
			return false
		}
		frames := w.filter.framesFor(r.to.ID(), r.frames, r.Reveal)
		for _, f := range frames {
			work += len(f.Entities)
		}
		clip, err := w.clips.write(frames, r.Speed)
		if err != nil {
			w.builder.world.Dispatcher.Log.Warn("a replay was not sent", "peer", r.to.ID(), "why", err)
		} else if clip != nil {
			_, _ = link.Send(channel, clip) // an internal channel is never full
		}
		return true
	})
}
