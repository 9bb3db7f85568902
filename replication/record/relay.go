package record

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/internal/clock"
	"github.com/oyako-net/oyako/replication/record/format"
)

// maxDelay bounds the frames that a relay holds.
const maxDelay = 10 * time.Minute

// Relay shows a live server's game to watchers, who own nothing, affect nothing,
// and are unknown to that server. It belongs to that server's goroutine.
type Relay struct {
	builder     *frameBuilder
	server      *frameServer
	stopwatch   clock.Stopwatch
	delay       time.Duration
	delayed     []timedTick       // those still within the delay, oldest first
	paceChanges []plan.PaceChange // likewise
	newestTick  int64             // the last that was added to delayed
	dueTick     int64             // the newest whose delay has passed
}

// timedTick is a tick, and the time at which the live server reached it.
type timedTick struct {
	at   time.Duration
	tick int64
}

// RelayOptions adjust a relay.
type RelayOptions struct {
	// Delay is how much later watchers see the game, up to ten minutes. Until it has first passed, they can join but see nothing.
	Delay time.Duration
	// Server adjusts the server that watchers join. It may be nil.
	Server *replication.ServerOptions
}

// NewRelay starts following a server of the game. The options may be nil.
func NewRelay(game *ecs.Game, live *replication.Server, opts *RelayOptions) (*Relay, error) {
	if err := game.Check(); err != nil {
		return nil, err
	}
	if live == nil {
		return nil, errNilServer
	}
	opts = cmp.Or(opts, new(RelayOptions))
	delay := opts.Delay
	if delay < 0 || delay > maxDelay {
		return nil, fmt.Errorf("a relay's delay is %v; make it from 0 to %v", delay, maxDelay)
	}
	inst := plan.InstanceOf(live)
	if inst.Name != game.Name() {
		return nil, fmt.Errorf("the server runs game %q, not %q", inst.Name, game.Name())
	}
	// Half a tick of slack keeps a loop's jitter from making ticks run in pairs.
	r := &Relay{delay: inst.Duration(math.Round(inst.Ticks(delay)) - 0.5), dueTick: inst.Pass.Tick}
	r.builder = newFrameBuilder(live, func(f *format.Frame) { r.server.queue = append(r.server.queue, f) }, func() {})
	r.builder.keepsPauses = true
	var err error
	r.server, err = newFrameServer(game, &r.builder.header, inst.Pass.Tick, live.Level(), opts.Server)
	if err != nil {
		r.builder.unsubscribe()
		return nil, err
	}
	r.paceChanges = slices.Clone(inst.Pace)
	r.builder.subscriber.OnPace = func(c plan.PaceChange) { r.paceChanges = append(r.paceChanges, c) }
	return r, nil
}

// Server returns the server that watchers join. Use it to listen, accept, kick, and set
// callbacks and views, but leave its world, Update, Run and Close to the relay.
func (r *Relay) Server() *replication.Server { return r.server.Server }

// Update serves the watchers. Call it after each Update of the live server. Once that
// has closed and the delay has been played out, it returns [replication.ErrClosed]: close the relay.
func (r *Relay) Update(now time.Time) error {
	if r.server.inst.Updating {
		return plan.ErrNestedUpdate
	}
	elapsed := r.stopwatch.Advance(now, clock.MaxStep)
	if tick := r.builder.inst.Pass.Tick; tick > r.newestTick {
		r.delayed = append(r.delayed, timedTick{elapsed, tick})
		r.newestTick = tick
	}
	for len(r.delayed) > 0 && elapsed-r.delayed[0].at >= r.delay {
		r.dueTick, r.delayed = r.delayed[0].tick, r.delayed[1:]
	}
	// Watchers hear of a change of pace up to a second ahead, as players do.
	for len(r.paceChanges) > 0 && r.paceChanges[0].Tick <= r.dueTick+int64(r.server.inst.TickRate)+1 {
		r.server.world.ChangePace(r.paceChanges[0])
		r.paceChanges = r.paceChanges[1:]
	}
	err := r.server.update(now, r.dueTick)
	if err == nil && len(r.delayed) == 0 && r.builder.world.Closed {
		return replication.ErrClosed
	}
	return err
}

// Close stops following the live server, and says goodbye to the watchers as [replication.Server.Close] does.
func (r *Relay) Close(reason string) error {
	r.builder.unsubscribe()
	return r.server.Close(reason)
}
