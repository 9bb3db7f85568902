package timing

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"
)

const (
	// WarmUp is the number of ticks before any is measured.
	WarmUp = 30
	// Ticks is the number that is measured.
	Ticks = 300
)

// Side is a part of a tick that is timed by itself.
type Side int

// The server's tick, the client's frame that takes its snapshot, and a frame half-way to the next snapshot.
const (
	Server Side = iota
	Client
	Frame
	sides
)

// cost is how far a meter, which is a clock or a counter, advanced on each side of one tick.
type cost [sides]int64

// Run is a trial that is being played, with its measurements.
type Run struct {
	Trial

	sim         Simulation
	replicator  Replicator
	times       []cost // nanoseconds of each measured tick
	warmUpBytes int64  // sent before measuring began
	bytes       int64  // sent since then
}

// Start sets a trial up, and warms it up.
func Start(trial Trial) (*Run, error) {
	r := &Run{Trial: trial}
	var err error
	r.sim, r.replicator, err = trial.Start()
	if err != nil {
		return nil, r.wrapError(err)
	}
	if err := r.Play(trial.ticksToPlay(WarmUp)); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	r.times = nil
	r.warmUpBytes = r.replicator.Sent()
	return r, nil
}

// Play measures and checks some ticks.
func (r *Run) Play(ticks int) error {
	for range ticks {
		took, err := r.tick(clock)
		if err != nil {
			return r.wrapError(err)
		}
		if timed, ok := r.replicator.(SelfTimed); ok {
			took[Server], took[Client] = timed.Nanoseconds()
		}
		r.times = append(r.times, took)
	}
	r.bytes = r.replicator.Sent() - r.warmUpBytes
	return nil
}

// Allocations plays ticks without timing them, and returns the mean heap allocations in one, on the server and in the
// client's frames. It counts those of the whole process.
func (r *Run) Allocations(ticks int) (server, client float64, err error) {
	var stats runtime.MemStats
	mallocs := func() int64 {
		runtime.ReadMemStats(&stats)
		return int64(stats.Mallocs)
	}
	for range ticks {
		count, err := r.tick(mallocs)
		if err != nil {
			return 0, 0, r.wrapError(err)
		}
		server += float64(count[Server])
		client += float64(count[Client] + count[Frame])
	}
	return server / float64(ticks), client / float64(ticks), nil
}

// tick plays and checks one tick.
func (r *Run) tick(meter func() int64) (c cost, err error) {
	r.sim.Step()
	if p, ok := r.replicator.(Preparer); ok {
		if err := p.Prepare(); err != nil {
			return c, err
		}
	}
	start := meter()
	if err := timedServer(r.replicator); err != nil {
		return c, err
	}
	served := meter()
	if err := timedClient(r.replicator); err != nil {
		return c, err
	}
	c[Server], c[Client] = served-start, meter()-served

	if framer, ok := r.replicator.(Framer); ok {
		if err := r.replicator.Check(); err != nil {
			return c, err
		}
		start = meter()
		if err := timedFrame(framer); err != nil {
			return c, err
		}
		c[Frame] = meter() - start
	}
	return c, r.replicator.Check()
}

// These three give each side one name in a profile, whatever the library and the workload.

func timedServer(r Replicator) error { return r.Serve() }
func timedClient(r Replicator) error { return r.Receive() }
func timedFrame(f Framer) error      { return f.Frame() }

var startTime = time.Now()

func clock() int64 { return int64(time.Since(startTime)) }

// Close makes the last checks.
func (r *Run) Close() error { return r.wrapError(r.replicator.Close()) }

// wrapError adds the library and the workload to an error, if there is one.
func (r *Run) wrapError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s on %s: %w", r.Library, r.Workload, err)
}

// Bytes returns the mean payload that a client is sent in a tick.
func (r *Run) Bytes() float64 { return float64(r.bytes) / float64(len(r.times)*r.Clients) }

// Nanos returns a side's median time for one tick and entity.
func (r *Run) Nanos(side Side) float64 { return r.TickNanos(side) / float64(r.Entities) }

// TickNanos returns a side's median time for one tick. The server's is summed over all clients. The other sides mean
// something only where there is one client.
func (r *Run) TickNanos(side Side) float64 {
	times := make([]int64, len(r.times))
	for i, took := range r.times {
		times[i] = took[side]
	}
	slices.Sort(times)
	return float64(times[len(times)/2]+times[(len(times)-1)/2]) / 2
}
