package crowd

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

// Library is one way of replicating a crowd.
type Library struct {
	Name  string
	Start func(*Simulation) (Replicator, error)
	// Slow makes the library play only a tenth of the ticks.
	Slow bool
}

// ticksToPlay returns how many of the given ticks the library plays.
func (l Library) ticksToPlay(ticks int) int {
	if l.Slow {
		return (ticks + 9) / 10
	}
	return ticks
}

// Replicator is a library's server and clients, replicating one simulation. Serve and Receive are timed. An optional method
// Prepare() error is called, untimed, after the crowd has moved.
type Replicator interface {
	// Serve reads the server's world, and finishes every client's payloads.
	Serve() error
	// Receive puts the payloads into the clients' worlds.
	Receive() error
	// Check compares what was decoded with the server's world.
	Check() error
	// Sent returns the bytes of all payloads so far.
	Sent() int64
	// Close makes any last check, and releases the server and clients.
	Close() error
}

// selfTimed is a replicator whose work is done, and timed, by another process.
type selfTimed interface {
	// Nanoseconds returns what the last Serve and Receive took.
	Nanoseconds() (server, client int64)
}

// Run is one library playing one scenario, with its measurements.
type Run struct {
	Library  string
	Scenario Scenario

	sim            *Simulation
	replicator     Replicator
	server, client []int64 // nanoseconds of each measured tick
	warmUpBytes    int64   // sent before measuring began
	bytes          int64   // sent since then
}

// Start sets a run up, and warms it up.
func Start(library Library, scenario Scenario) (*Run, error) {
	r := &Run{Library: library.Name, Scenario: scenario, sim: NewSimulation(scenario)}
	var err error
	r.replicator, err = library.Start(r.sim)
	if err != nil {
		return nil, r.wrapError(err)
	}
	if err := r.Play(library.ticksToPlay(WarmUp)); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	r.server, r.client = nil, nil
	r.warmUpBytes = r.replicator.Sent()
	return r, nil
}

// Play measures and checks some ticks.
func (r *Run) Play(ticks int) error {
	for range ticks {
		server, client, err := r.tick(clock)
		if err != nil {
			return err
		}
		if timed, ok := r.replicator.(selfTimed); ok {
			server, client = timed.Nanoseconds()
		}
		r.server = append(r.server, server)
		r.client = append(r.client, client)
	}
	r.bytes = r.replicator.Sent() - r.warmUpBytes
	return nil
}

// Allocations plays ticks without timing them, and returns each side's mean heap
// allocations in one. It counts those of the whole process.
func (r *Run) Allocations(ticks int) (server, client float64, err error) {
	var stats runtime.MemStats
	mallocs := func() int64 {
		runtime.ReadMemStats(&stats)
		return int64(stats.Mallocs)
	}
	for range ticks {
		s, c, err := r.tick(mallocs)
		if err != nil {
			return 0, 0, err
		}
		server += float64(s)
		client += float64(c)
	}
	return server / float64(ticks), client / float64(ticks), nil
}

// tick plays and checks one tick. It returns how far meter, a clock or a counter, advanced on each side.
func (r *Run) tick(meter func() int64) (server, client int64, err error) {
	r.sim.Step()
	if p, ok := r.replicator.(interface{ Prepare() error }); ok {
		if err := p.Prepare(); err != nil {
			return 0, 0, r.wrapError(err)
		}
	}
	start := meter()
	err = r.replicator.Serve()
	served := meter()
	if err == nil {
		err = r.replicator.Receive()
	}
	received := meter()
	if err == nil {
		err = r.replicator.Check()
	}
	return served - start, received - served, r.wrapError(err)
}

var startTime = time.Now()

func clock() int64 { return int64(time.Since(startTime)) }

// Close makes the last checks.
func (r *Run) Close() error { return r.wrapError(r.replicator.Close()) }

// wrapError adds the library and the scenario to an error, if there is one.
func (r *Run) wrapError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s on %s: %w", r.Library, r.Scenario.Name, err)
}

// Bytes returns the mean payload that a client is sent in a tick.
func (r *Run) Bytes() float64 { return float64(r.bytes) / float64(len(r.server)*r.Scenario.Clients) }

// ServerNanos returns the server's median time for one tick and entity, summed over all clients.
func (r *Run) ServerNanos() float64 { return median(r.server) / Size }

// ClientNanos returns the client's median time for one tick and entity, in a scenario with one client.
func (r *Run) ClientNanos() float64 { return median(r.client) / Size }

func median(samples []int64) float64 {
	sorted := slices.Sorted(slices.Values(samples))
	return float64(sorted[len(sorted)/2]+sorted[(len(sorted)-1)/2]) / 2
}

// turnTicks is how many ticks one library plays before the next has its turn.
const turnTicks = 10

// RunInterleaved plays a scenario with several libraries by turns, so that other load on the machine slows them alike. It
// calls progress with the ticks played after each round.
func RunInterleaved(scenario Scenario, ticks int, progress func(ticks int), libraries ...Library) (runs []*Run, err error) {
	defer func() {
		for _, r := range runs {
			err = errors.Join(err, r.Close())
		}
	}()
	for _, library := range libraries {
		r, err := Start(library, scenario)
		if err != nil {
			return runs, err
		}
		runs = append(runs, r)
	}
	for left := ticks; left > 0; left -= turnTicks {
		for i, r := range runs {
			if err := r.Play(libraries[i].ticksToPlay(min(left, turnTicks))); err != nil {
				return runs, err
			}
		}
		progress(min(left, turnTicks))
	}
	return runs, nil
}
