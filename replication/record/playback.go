package record

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/internal/clock"
	"github.com/oyako-net/oyako/replication/record/format"
	"github.com/oyako-net/oyako/replication/transport"
)

const (
	maxSpeed = 64
	// maxElapsed is the most of the time between two Updates that is played.
	maxElapsed = 250 * time.Millisecond
	// joinSteps is how many steps it takes a client to join, with room to spare.
	joinSteps = 6
	// leadInSnapshots is for how many snapshots a seek holds its frame still, so that the client gets all of it and sets its clocks.
	leadInSnapshots = 16
)

// unlimited lifts the budget and the limits of a playback's server, whose one client is the playback's own.
var unlimited = replication.ServerOptions{Budget: math.MaxInt32, Limits: replication.Limits{Datagrams: 1 << 20, Bytes: 1 << 30, Messages: 1 << 20}}

// Playback plays a recording into an ordinary client, which owns nothing. It belongs to one goroutine.
type Playback struct {
	recording *Recording
	game      *ecs.Game
	client    *replication.Client
	inst      *plan.Instance // the client's
	server    *frameServer   // nil until the first Update or SeekTo; each seek makes a new one

	cursor   cursor
	next     *format.Frame // the next to be queued on the server, or nil at the end
	lastTick int64         // of the last frame that was queued
	endErr   error         // why next is nil; nil at a proper end

	clock     time.Time       // virtual: it runs at the speed of play
	position  float64         // in ticks
	stopwatch clock.Stopwatch // of the times that Update is given
	speed     float64

	seek *seek // the one under way, or one that a panic in the game's code has cut short; else nil
}

// seek is what is left to do of a SeekTo.
type seek struct {
	connected bool // the client has left the old server for the new one
	joinSteps int
	tick, to  int64 // the new server's last tick, and the frame's
}

// PlaybackOptions adjust a playback.
type PlaybackOptions struct {
	// Client adjusts its client. It may be nil.
	Client *replication.ClientOptions
}

// NewPlayback prepares to play a recording of the game, or of an earlier build of it, into a world, at the
// speed 1. Nothing enters the world before the first Update or SeekTo. The options may be nil.
func NewPlayback(game *ecs.Game, world donburi.World, recording *Recording, opts *PlaybackOptions) (*Playback, error) {
	if err := game.Check(); err != nil {
		return nil, err
	}
	if recording == nil {
		return nil, errors.New("the recording is nil; check the error of the call that should have opened it")
	}
	if recording.Game != game.Name() {
		return nil, fmt.Errorf("the recording is of game %.60q, not of %q", recording.Game, game.Name())
	}
	unused, _ := transport.Pipe() // each seek gives the client a real connection
	client, err := replication.NewClient(game, world, unused, cmp.Or(opts, new(PlaybackOptions)).Client)
	if err != nil {
		return nil, err
	}
	inst := plan.InstanceOf(client)
	inst.Plan = withRecordedRates(inst.Plan, &recording.Header)
	first, _ := recording.Ticks()
	return &Playback{recording: recording, game: game, client: client, inst: inst, lastTick: first, position: float64(first), speed: 1}, nil
}

// Client returns the client, for callbacks, handlers and drawing. It is the same after a SeekTo. Leave its Update to the playback.
func (p *Playback) Client() *replication.Client { return p.client }

// Tick returns the recording's tick that play has reached. As in a live game, interpolated components are shown a little earlier.
func (p *Playback) Tick() int64 {
	if p.next == nil {
		return min(int64(p.position), p.lastTick)
	}
	return int64(p.position)
}

// Ended reports whether the last frame has been shown, or the last before some damage.
func (p *Playback) Ended() bool {
	return p.server != nil && p.next == nil && p.client.ShownTick() >= float64(p.lastTick)
}

// Speed returns what SetSpeed has set.
func (p *Playback) Speed() float64 { return p.speed }

// SetSpeed sets how many recorded seconds are played in a second, from 0, which pauses, to 64.
func (p *Playback) SetSpeed(speed float64) {
	if !math.IsNaN(speed) {
		p.speed = min(max(speed, 0), maxSpeed)
	}
}

// Update plays on, and leaves in the world what is to be drawn. Call it once a frame, in place of the client's.
//
// Where play meets damage it ends, with an error that matches [ErrDamaged]; SeekTo may
// still get past that. A file that is cut short just ends after its last whole block.
func (p *Playback) Update(now time.Time) error {
	if p.inst.Updating {
		return plan.ErrNestedUpdate
	}
	before := p.stopwatch.Elapsed
	elapsed := p.stopwatch.Advance(now, maxElapsed) - before
	switch {
	case p.server == nil:
		return p.SeekTo(0)
	case p.seek != nil:
		return p.finishSeek()
	}
	// In steps of a snapshot at most, so that the client misses none. Even a pause takes one step, of no time.
	ticks, maxStep := p.inst.Ticks(elapsed)*p.speed, float64(p.inst.TickRate/p.inst.SendRate)
	for first := true; first || ticks > 0; first = false {
		if p.Ended() {
			ticks = 0
		}
		if err := p.advance(min(ticks, maxStep)); err != nil {
			return err
		}
		ticks -= maxStep
	}
	if p.Ended() && !errors.Is(p.endErr, ErrCutShort) {
		return p.endErr
	}
	return nil
}

// advance lets some ticks' worth of time pass.
func (p *Playback) advance(ticks float64) error {
	const slack = 1e-3 // keeps rounding from putting off a tick that is due
	p.position += ticks
	due := int64(p.position + slack)
	for p.next != nil && p.next.Tick <= due {
		// Frames do not pile up, however closely a file packs them.
		if len(p.server.queue) > 0 {
			if err := p.server.update(p.clock, p.lastTick); err != nil {
				return err
			}
		}
		p.server.queue = append(p.server.queue, p.next)
		p.lastTick = p.next.Tick
		p.next, p.endErr = p.cursor.next()
	}
	p.position = max(p.position, float64(due))
	return p.step(p.inst.Duration(ticks), due)
}

// step moves the virtual clock on, runs the server up to a tick, and then updates the client.
func (p *Playback) step(elapsed time.Duration, tick int64) error {
	p.clock = p.clock.Add(elapsed)
	if err := p.server.update(p.clock, tick); err != nil {
		return err
	}
	return p.client.Update(p.clock)
}

// SeekTo goes to the last frame that is not after a tick, or else to the first, and leaves it in the world.
//
// To the client's callbacks it is like leaving and joining again: every entity despawns, OnJoin and
// OnLevel follow, and the frame's entities spawn. The messages in between are skipped. If the
// frame is damaged, nothing changes. It fails if it is called from a callback or system.
func (p *Playback) SeekTo(tick int64) error {
	if p.inst.Updating {
		return errors.New("SeekTo was called from a system or callback; call it between two Updates")
	}
	cursor := p.recording.cursorAt(tick)
	frame, err := cursor.next()
	if err != nil {
		return err
	}
	next, endErr := cursor.next()
	for next != nil && next.Tick <= tick {
		frame = next
		next, endErr = cursor.next()
	}
	start := p.inst.TickOfSnapshot(max(0, p.inst.LastSnapshotAt(frame.Tick)-leadInSnapshots))
	server, err := newFrameServer(p.game, &p.recording.Header, start, frame.Level, &unlimited)
	if err != nil {
		return err
	}
	p.server, p.cursor, p.next, p.endErr = server, cursor, next, endErr
	p.lastTick, p.position = frame.Tick, float64(frame.Tick)
	server.queue = []*format.Frame{{Entities: frame.Entities}}
	if first, _ := p.recording.Ticks(); frame.Tick == first {
		// No frame comes before it, from which play could reach its messages.
		messages := slices.DeleteFunc(slices.Clone(frame.Events), func(e format.Event) bool { return e.Message == format.LevelChange })
		server.queue = append(server.queue, &format.Frame{Tick: first, Entities: frame.Entities, Events: messages})
	}
	p.seek = &seek{joinSteps: joinSteps, tick: start, to: frame.Tick}
	return p.finishSeek()
}

func (p *Playback) finishSeek() error {
	err := p.rejoin(p.seek)
	p.seek = nil
	if err != nil {
		return err
	}
	return p.client.Update(p.clock) // for the frame systems
}

// rejoin connects the client to the new server, and runs that up to the seek's frame with the client's systems off.
func (p *Playback) rejoin(s *seek) (err error) {
	if !s.connected {
		plan.Unwrap(p.client).Rejoin(p.server.Connect())
		s.connected = true
	}
	p.inst.SystemsOff = true
	defer func() { p.inst.SystemsOff = false }()
	for s.joinSteps > 0 && err == nil {
		s.joinSteps--
		err = p.step(2*time.Second/time.Duration(p.inst.SendRate), s.tick)
	}
	for s.tick < s.to && err == nil {
		s.tick++
		err = p.step(p.inst.Duration(1), s.tick)
	}
	return err
}
