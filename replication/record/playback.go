package record

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/record/format"
	"github.com/oyako-net/oyako/replication/transport"
)

const (
	maxSpeed = 64
	// longestFrame is how much of the time between two Updates is played.
	longestFrame = 250 * time.Millisecond
)

// Playback plays a recording into an ordinary client, which owns nothing. It belongs to one goroutine.
type Playback struct {
	recording *Recording
	game      *ecs.Game
	client    *replication.Client
	inst      *plan.Instance // the client's
	stage     *stage         // nil until the first Update or SeekTo

	cursor cursor
	next   *format.Frame // to be staged, or nil at the end
	last   int64         // the tick of the last frame that has been
	ending error         // what the cursor met instead of next

	clock    time.Time // virtual: it runs at the speed of play
	position float64   // in ticks
	updated  time.Time
	speed    float64
}

// PlaybackOptions adjust a playback.
type PlaybackOptions struct {
	// Client adjusts its client. It may be nil.
	Client *replication.ClientOptions
}

// NewPlayback prepares to play a recording of the game, or of an earlier build of it, into a world, at the
// speed 1. Nothing enters the world before the first Update or SeekTo. The options may be nil.
func NewPlayback(game *ecs.Game, world donburi.World, recording *Recording, opts *PlaybackOptions) (*Playback, error) {
	if recording.Game != game.Name() {
		return nil, fmt.Errorf("the recording is of game %.60q, not of %q", recording.Game, game.Name())
	}
	unused, _ := transport.Pipe()
	client, err := replication.NewClient(game, world, unused, cmp.Or(opts, new(PlaybackOptions)).Client)
	if err != nil {
		return nil, err
	}
	inst := plan.InstanceOf(client)
	inst.Plan = atRates(inst.Plan, &recording.Header)
	first, _ := recording.Ticks()
	return &Playback{recording: recording, game: game, client: client, inst: inst, last: first, position: float64(first), speed: 1}, nil
}

// Client returns the client, for callbacks, handlers and drawing. It is the same after a SeekTo. Leave its Update to the playback.
func (p *Playback) Client() *replication.Client { return p.client }

// Tick returns the recording's tick that play has reached. As in a live game, interpolated components are shown a little earlier.
func (p *Playback) Tick() int64 {
	if p.next == nil {
		return min(int64(p.position), p.last)
	}
	return int64(p.position)
}

// Ended reports whether the last frame has been shown, or the last before some damage.
func (p *Playback) Ended() bool {
	return p.stage != nil && p.next == nil && p.client.ShownTick() >= float64(p.last)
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
	passed := min(max(now.Sub(p.updated), 0), longestFrame)
	if p.updated = now; p.stage == nil {
		return p.SeekTo(0)
	}
	// In steps of a snapshot at most, so that the client misses none.
	ticks, step := p.inst.Ticks(passed)*p.speed, float64(p.inst.TickRate/p.inst.SendRate)
	for again := true; again; again = ticks > 0 {
		if p.Ended() {
			ticks = 0
		}
		if err := p.advance(min(ticks, step)); err != nil {
			return err
		}
		ticks -= step
	}
	if p.Ended() && !errors.Is(p.ending, ErrCutShort) {
		return p.ending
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
		if len(p.stage.queue) > 0 {
			if err := p.stage.update(p.clock, p.last); err != nil {
				return err
			}
		}
		p.stage.queue, p.last = append(p.stage.queue, p.next), p.next.Tick
		p.next, p.ending = p.cursor.next()
	}
	p.position = max(p.position, float64(due))
	return p.exchange(p.inst.Duration(ticks), due)
}

func (p *Playback) exchange(passed time.Duration, tick int64) error {
	p.clock = p.clock.Add(passed)
	if err := p.stage.update(p.clock, tick); err != nil {
		return err
	}
	return p.client.Update(p.clock)
}
