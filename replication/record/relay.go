package record

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/record/format"
)

// maxDelay bounds the frames that a relay holds.
const maxDelay = 10 * time.Minute

// Relay shows a live server's game to watchers, who own nothing, affect nothing,
// and are unknown to that server. It belongs to that server's goroutine.
type Relay struct {
	live   *replication.Server
	camera *camera
	stage  *stage
	delay  time.Duration
	marks  []mark // within the delay, oldest first
	marked int64
	due    int64
}

// mark says when the live server reached a tick.
type mark struct {
	at   time.Time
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
	r := &Relay{live: live, delay: inst.Duration(math.Round(inst.Ticks(delay)) - 0.5), due: live.Tick()}
	r.camera = newCamera(live, func(f *format.Frame) { r.stage.queue = append(r.stage.queue, f) })
	var err error
	if r.stage, err = newStage(game, &r.camera.header, live.Tick(), live.Level(), opts.Server); err != nil {
		r.camera.remove()
		return nil, err
	}
	return r, nil
}

// Server returns the server that watchers join. Use it to listen, accept, kick, and set
// callbacks and views, but leave its world, Update, Run and Close to the relay.
func (r *Relay) Server() *replication.Server { return r.stage.server }

// Update serves the watchers. Call it after each Update of the live server. Once that
// has closed and the delay has been played out, it returns [replication.ErrClosed]: close the relay.
func (r *Relay) Update(now time.Time) error {
	if tick := r.live.Tick(); tick > r.marked {
		r.marks, r.marked = append(r.marks, mark{now, tick}), tick
	}
	for len(r.marks) > 0 && now.Sub(r.marks[0].at) >= r.delay {
		r.due, r.marks = r.marks[0].tick, r.marks[1:]
	}
	err := r.stage.update(now, r.due)
	if err == nil && len(r.marks) == 0 && r.camera.world.Closed {
		return replication.ErrClosed
	}
	return err
}

// Close stops following the live server, and says goodbye to the watchers as [replication.Server.Close] does.
func (r *Relay) Close(reason string) error {
	r.camera.remove()
	return r.stage.server.Close(reason)
}
